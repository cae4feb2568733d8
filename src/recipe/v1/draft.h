/*
 * The first phase of rendering: each output by itself, once per combination of the variant keys
 * that it reads. A draft lacks what depends on its siblings: hash, build string and edges.
 */
#pragma once

#include "base/json.h"
#include "recipe/output/recipe.h"
#include "recipe/v1/document.h"
#include "recipe/v1/variant_config.h"

struct draft {
	const struct document *document;
	const struct yaml_node *node;
	char *name;        /* lower case */
	char *recipe_name; /* may be NULL */
	bool is_staging;
	json_t *rendered; /* in rattler-build's shape, with no empty or default members */
	struct recipe *recipe;
	json_t *inherit; /* {from, run_exports?}, or NULL */
	json_t *used;
	GArray *choices;
	struct json_places *places;
};

/* Those that are not skipped, in the recipe's order. They point into `document` and `config`. */
GPtrArray *drafts_render(struct rendering *rendering, const struct document *document,
			 const struct variant_config *config, GError **error);

/* Refuses an output with more than RENDER_MAX_VARIANTS combinations. */
bool draft_check_count(size_t count, struct location where, GError **error);
