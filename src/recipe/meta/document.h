/* A meta.yaml, and what it says for one variant once its selectors and its template are applied. */
#pragma once

#include "base/json_places.h"
#include "recipe/output/rendering.h"

typedef struct meta_document {
	struct rendering *rendering;
	char *path; /* absolute */
	struct text_file *file;
	struct text_file *appended, *clobbering; /* the files that amend it; either may be NULL */

	/* What the last variant leaves for the next, which is mostly alike. All may be NULL. */
	struct text_file *selected;
	GHashTable *parsed;
	json_t *variant;
} MetaDocument;

struct meta_document *meta_document_load(struct rendering *rendering, const char *path,
					 GError **error);
void meta_document_free(struct meta_document *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaDocument, meta_document_free)

typedef struct meta_recipe {
	json_t *variant;
	struct text_file *selected; /* the template without the lines of false selectors */
	json_t *top;                /* a map */
	struct json_places *places;
	GError *refusal; /* why it can be rendered but not built; may be NULL */
} MetaRecipe;

struct meta_recipe *meta_document_render(struct meta_document *document, const json_t *variant,
					 GError **error);
void meta_recipe_free(struct meta_recipe *recipe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaRecipe, meta_recipe_free)

/* meta_warn_of_unset, for the variant that was rendered last. */
void meta_document_warn_of_unset(const struct meta_document *document);
