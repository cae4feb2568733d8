/* Members of a rendered recipe, as lists that a struct recipe owns. */
#pragma once

#include "recipe/output/recipe.h"

/* A member of a rendered recipe by a dotted path such as "build.script", or NULL. */
json_t *rendered_get(const json_t *rendered, const char *path);

/* Has the list released with the recipe, and returns it. */
const GPtrArray *lower_owned(struct recipe *recipe, const GPtrArray *list);

/* NULL unless `value` is an array. */
const GPtrArray *lower_strings(struct recipe *recipe, const json_t *value);
struct globs lower_globs(struct recipe *recipe, const json_t *map, const char *path);
