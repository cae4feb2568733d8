/* Finds the files that a recipe's about.license_file names. */
#pragma once

#include "base/glob.h"
#include "conda/late_path.h"

/*
 * Adds them to `members` under info/licenses/. A relative pattern is looked for in the work folder
 * and in the recipe's, whose copy wins unless `source_wins`; either may be NULL. A pattern without
 * a match is an error.
 */
bool licenses_add(GPtrArray *members, struct globs globs, const struct late_folders *folders,
		  bool source_wins, GError **error);
