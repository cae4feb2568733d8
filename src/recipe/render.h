/* From recipe files to the outputs to build. Pure: it reads files and environment variables. */
#pragma once

#include "recipe/output/output.h"

/* Combinations of variant values for one output. */
#define RENDER_MAX_VARIANTS 4096

/* Every member but `recipes` may be zero. Vectors end with NULL. */
struct render_options {
	const char *const *recipes;       /* recipe files, or folders that hold a recipe.yaml */
	const char *const *variant_files; /* -m; later ones win, all over those beside a recipe */
	const json_t *variant_values;     /* {key: value}, as from pins; they win over files */
	const char *const *variant_overrides; /* --variant KEY=VALUE[,VALUE]; they win over all */
	bool ignore_recipe_variants;
	const char *target_platform; /* the default for both is this machine's */
	const char *build_platform;
	bool override_build_number;
	int64_t build_number;
};

/*
 * Every output of every recipe, once per variant, staging outputs included and skipped ones left
 * out, in dependency order. The array owns its struct output elements. Fails with ERR_INVALID.
 */
GPtrArray *recipe_render(const struct render_options *options, GError **error);

/* What --render-only prints: an array with one element per output that is not a staging one. */
json_t *recipe_render_json(const GPtrArray *outputs);

/* For --recipe-dir: every recipe.yaml below `folder`, as a sorted string list. None is an error. */
GPtrArray *recipe_find_all(const char *folder, GError **error);
