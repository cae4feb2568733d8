/* Conda versions (CEP 33). They stay text, so that they keep their spelling. */
#pragma once

#include "base/error.h"

bool version_is_valid(const char *version);

/* Less than, equal to or greater than 0. The order is total over all strings, valid or not. */
int version_compare(const char *a, const char *b);

/* Conda's `prefix.*`: 24.6 matches 24.06.01 and 24.6rc1, but not 24.60. */
bool version_has_prefix(const char *version, const char *prefix);

/* In lower case and without leading zeros, as specs are written: 24.06.00 gives 24.6.0. */
char *version_normalise(const char *version);

/* The first `segments` segments, with the epoch and the local part. */
char *version_truncate(const char *version, unsigned segments);

/* The same, but all of a pre-release that lies below that: 1.2.dev3 and 2 give 1.2.dev3. */
char *version_lower_bound(const char *version, unsigned segments);

/* The least version above all that share the first `segments`: 1.2.3 and 2 give 1.3.0a0. */
char *version_upper_bound(const char *version, unsigned segments);

/*
 * The same two bounds, where each number and each word is one part, as conda-build counts them.
 * Of 1.1.1w, three parts give 1.1.1w and 1.1.2a, and four give 1.1.1w and 1.1.1x.
 */
char *version_lower_bound_by_parts(const char *version, unsigned parts);
char *version_upper_bound_by_parts(const char *version, unsigned parts);

/* Sorts a string list, the lowest version first. */
void versions_sort(GPtrArray *versions);
