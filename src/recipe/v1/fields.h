/* Renders checked YAML to JSON, for one combination of variant values. */
#pragma once

#include "recipe/v1/schema.h"
#include "recipe/v1/scope.h"

struct field_renderer {
	struct rendering *rendering;
	struct scope scope;
	struct json_places *places;
};

/* JSON's null stands for a value that is absent, or that renders to nothing. NULL is failure. */
json_t *render_field(struct field_renderer *renderer, const struct field *field,
		     const struct yaml_node *node, GError **error);

/* Evaluates `context` from top to bottom into `values`, which is also the scope's context. */
bool render_context(struct field_renderer *renderer, const struct yaml_node *context,
		    json_t *values, GError **error);
