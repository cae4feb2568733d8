/* The files beside a recipe, which scripts can read and packages carry a copy of. */
#pragma once

#include "base/json.h"

/*
 * {relative path: SHA-256, with "+x" after it for an executable}. Links are followed. Left out are
 * the `ignored` absolute paths, VERSIONS, and what is never a recipe's own: version control
 * folders, channels, conda environments, Python's bytecode and folders tagged as caches.
 */
json_t *recipe_folder_scan(const char *folder, const char *const *ignored, GError **error);

/* The path of a file that no longer matches `files`, a scan made after `since`; or NULL. */
char *recipe_folder_changed_file(const char *folder, json_t *files, time_t since);

/* True if a component of the relative path starts with a dot. */
bool recipe_file_is_hidden(const char *path);
