/* One output of a meta.yaml for one variant, on its way to a struct output. */
#pragma once

#include "recipe/meta/identity.h"
#include "recipe/output/output.h"

struct meta_draft {
	const struct meta_item *item;
	json_t *rendered; /* so far its package, number, build string and requirements */
	json_t *used;
	struct meta_identity identity;
};

/* A list of struct meta_draft, one for each of `items`. */
GPtrArray *meta_drafts_begin(const struct meta_document *document, const struct meta_recipe *recipe,
			     const GPtrArray *items, GError **error);

/* The output of one of `drafts`, which knows the siblings that it pins, but not yet its stage. */
struct output *meta_draft_finish(const struct meta_document *document,
				 const struct meta_recipe *recipe, const GPtrArray *drafts,
				 const struct meta_draft *draft, GError **error);
