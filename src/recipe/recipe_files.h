/* Finding recipe files, and telling their syntax. A folder with both kinds means its recipe.yaml.
 */
#pragma once

#include "base/error.h"

#define RECIPE_FILE_NAME "recipe.yaml"
#define META_FILE_NAME "meta.yaml"
#define RECIPE_FILE_NAMES RECIPE_FILE_NAME, META_FILE_NAME

/* The file that `path`, a file or a folder, stands for. */
char *recipe_file_find(const char *path, GError **error);

/* True for a meta.yaml, also under the name meta.yaml.template, which it has in a package. */
bool recipe_file_is_meta(const char *file);

/* For --recipe-dir: every recipe below `folder`, as a sorted string list. None is an error. */
GPtrArray *recipe_find_all(const char *folder, GError **error);
