/* From a recipe in rattler-build's rendered shape to the struct that all later code reads. */
#pragma once

#include "recipe/output/output.h"

/* A member of a rendered recipe by a dotted path such as "build.script", or NULL. */
json_t *rendered_get(const json_t *rendered, const char *path);

/* Takes any JSON, and keeps a reference to it. `places` may be NULL. */
struct recipe *recipe_lower(json_t *rendered, struct json_places *places);

/* Expands `${{ }}` that was left for later. `late` is as for a script_expander. */
char *expand_late(const struct output *output, struct written_text text, const json_t *late,
		  GError **error);
