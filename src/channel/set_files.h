/* A set from the package files and output directories that a user names. */
#pragma once

#include "channel/set.h"

/*
 * Reads `file` of each package that has no record yet. Bytes other than those that the set names
 * are ERR_INVALID.
 */
bool set_read_files(struct set *set, GError **error);

/*
 * The one set that these output directories and package files make up. It is ready to publish:
 * every file has been read and checked against its hash. Partitions are joined; one that is
 * missing, or was planned from other inputs, is ERR_INVALID. `platform` is for a set of only noarch
 * packages that names none.
 */
struct set *set_gather(const char *const *paths, const char *platform, GError **error);

/*
 * The same as a list that owns its sets: one for each series, in the order of the paths, unless
 * they are to be joined `as_one`. Loose packages go with the only series, or else come last as a
 * set of their own.
 */
GPtrArray *sets_gather(const char *const *paths, const char *platform, bool as_one, GError **error);
