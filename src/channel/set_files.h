/* A set from the package files and output directories that a user names. */
#pragma once

#include "channel/set.h"

/*
 * Reads `file` of each package that has no record yet. Bytes other than those that the set names
 * are ERR_INVALID.
 */
bool set_read_files(struct set *set, GError **error);

/* From the output directories and package files that a user names to the one set that they make up.
 */

/* The set is ready to publish: every file has been read and checked against its hash. Partitions
 * are joined; one that is missing, or was planned from other inputs, is ERR_INVALID. `platform` is
 * for a set of only noarch packages that names none. */
struct set *set_gather(const char *const *paths, const char *platform, GError **error);
