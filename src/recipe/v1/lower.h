/* From a recipe in rattler-build's rendered shape to the struct that all later code reads. */
#pragma once

#include "recipe/output/output.h"
#include "recipe/v1/lower_values.h"
#include "recipe/v1/scope.h"

/* Takes any JSON, and keeps a reference to it. `places` may be NULL. */
struct recipe *recipe_lower(json_t *rendered, struct json_places *places);

/* What an expression sees once the output is rendered. */
struct scope scope_of_output(const struct output *output, size_t *budget);

/* Expands `${{ }}` that was left for later. `late` is as for a script_expander. */
char *expand_late(const struct output *output, struct written_text text, const json_t *late,
		  GError **error);
