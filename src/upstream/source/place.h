/* Putting files in a work directory that untrusted sources have already written to. */
#pragma once

#include "base/error.h"

/* `root`/`relative`, or ERR_INVALID if that leaves `root` by `..`, a leading `/` or a link. */
char *place_path(const char *root, const char *relative, GError **error);

/* The same, but a link as the last component is not followed. */
char *place_name(const char *root, const char *relative, GError **error);

/*
 * Copies `file` into `folder` as `file_name`. If that is NULL the file keeps its name, or, if it
 * is an archive, is unpacked without its lone top-level folder.
 */
bool place_file(const char *file, const char *file_name, const char *folder, GError **error);
