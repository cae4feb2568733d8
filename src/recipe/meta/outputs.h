/* The packages that a rendered meta.yaml makes, each with what it takes from the top level. */
#pragma once

#include "recipe/meta/document.h"
#include "recipe/meta/sections.h"

struct meta_item {
	struct meta_output output;
	int position; /* in `outputs`, or -1 */
};

/* The top level alone, as if it had no `outputs`. Release its `merged`. */
struct meta_item meta_top_item(struct rendering *rendering, const struct meta_recipe *recipe);

/*
 * A list of struct meta_item that point into `recipe`: its stage if it has one, and then its
 * packages that are not skipped.
 */
GPtrArray *meta_items_of(struct rendering *rendering, const struct meta_recipe *recipe,
			 GError **error);
