/* The files beside a recipe, which scripts can read and packages carry a copy of. */
#pragma once

#include "util/json.h"

/*
 * {relative path: SHA-256, with "+x" after it for an executable}. Links are followed. Left out are
 * the `ignored` absolute paths, VERSIONS, and what is never a recipe's own: version control
 * folders, channels, conda environments and folders tagged as caches.
 */
json_t *recipe_folder_scan(const char *folder, const char *const *ignored, GError **error);

/* True if a component of the relative path starts with a dot. */
bool recipe_file_is_hidden(const char *path);
