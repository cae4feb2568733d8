/* The variant keys and their values, from files, pins and --variant. */
#pragma once

#include "base/json.h"
#include "recipe/output/rendering.h"

/* Keys that are zipped share an axis: they take their n-th values together. */
struct variant_key {
	json_t *values;                 /* never empty */
	const struct variant_key *axis; /* the first key of its zip group, or else itself */
};

typedef struct variant_config {
	GHashTable *keys; /* normalised name -> struct variant_key */
} VariantConfig;

/* What the options give a recipe in `recipe_dir`. */
struct variant_config *variant_config_load(struct rendering *rendering, const char *recipe_dir,
					   GError **error);
void variant_config_free(struct variant_config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VariantConfig, variant_config_free)
