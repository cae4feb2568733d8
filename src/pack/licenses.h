/* Finds the files that a recipe's about.license_file names. */
#pragma once

#include "base/fs.h"

/*
 * Adds them to `members` under info/licenses/. `patterns` is a string list or NULL. The recipe's
 * copy wins over the work folder's, and a pattern without a match is an error.
 */
bool licenses_add(GPtrArray *members, const GPtrArray *patterns, const char *work_folder,
		  const char *recipe_folder, GError **error);
