/* The globs of recipes: `*`, `**`, `?`, `[a-z]`, `[!a-z]`, `{a,b}` and `\`. */
#pragma once

#include "base/json.h"

/* `*` crosses `/`, and a pattern that matches a folder matches everything beneath it. */
bool glob_matches(const char *pattern, const char *path);

/* `globs` is one pattern, a list of them, or {"include": …, "exclude": …}. NULL matches nothing. */
bool globs_match(const json_t *globs, const char *path);

/* Like globs_match, but where there is no pattern to include, all that is not excluded is. */
bool globs_select(const json_t *globs, const char *path);
