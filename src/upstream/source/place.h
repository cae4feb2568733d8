/* Putting files in a work directory that untrusted sources have already written to. */
#pragma once

#include "base/fs.h"

/*
 * Copies `file` into `folder` as `file_name`. If that is NULL the file keeps its name, or, if it
 * is an archive, is unpacked without its lone top-level folder.
 */
bool place_file(const char *file, const char *file_name, const char *folder, GError **error);
