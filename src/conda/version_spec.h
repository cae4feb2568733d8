/* Version specifiers (CEP 29), such as `>=1.2,<2|3.*`. */
#pragma once

#include "base/fs.h"

#define VERSION_SPEC_MAX_DEPTH 32

/*
 * The specifier as rattler-build writes it: no spaces, `==1.2` for `1.2`, `1.2.*` for `=1.2`.
 * `bare_version`, unless NULL, is told whether a version had no operator. Fails with ERR_INVALID.
 */
char *version_spec_normalise(const char *spec, bool *bare_version, GError **error);

/* False also if the specifier is invalid. */
bool version_spec_matches(const char *spec, const char *version);

/*
 * For a binary search with a normalised specifier. -1 means that neither this version nor any lower
 * one matches, 1 the same of higher ones, and 0 that it may match.
 */
int version_spec_side(const char *spec, const char *version);

/* CEP 29's rule for text: `^regex$`, a glob with `*`, or equality, all without regard to case. */
bool spec_text_matches(const char *pattern, const char *text);
