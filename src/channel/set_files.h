/* Fills in what only the package files of a set can tell. */
#pragma once

#include "channel/set.h"

/* Adds a package file to the set, under the path that its own metadata gives it. */
struct set_package *set_add_file(struct set *set, const char *file, GError **error);

/*
 * Reads `file` of each package that has no record yet. Bytes other than those that the set names
 * are ERR_INVALID.
 */
bool set_read_files(struct set *set, GError **error);
