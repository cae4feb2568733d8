/* The variables that a run gives its recipes and scripts: [env] of VERSIONS, and --env. */
#pragma once

#include "recipe/output/output.h"
#include "steps/options.h"
#include "upstream/pins/versions_file.h"

/* Each map is NULL until project_env_fill. */
struct project_env {
	struct text_map *of_recipes; /* [env], with --env over it */
	struct text_map *of_scripts; /* [env], less what --env sets; scripts get that later */
	struct text_map *portable; /* the same without pins' URLs, which differ between checkouts */

	/* String list: those of `of_scripts` that count only for a step that names them. */
	GPtrArray *late;
};

void project_env_clear(struct project_env *env);

/*
 * Fills the maps. `pinned` has the pins' variant values, and `overrides` the --variant that may
 * replace them. `versions` may be NULL.
 */
bool project_env_fill(struct project_env *env, const struct versions_file *versions,
		      const struct text_map *pinned, const GPtrArray *overrides,
		      const struct build_options *options, GError **error);

/* Fills `late`, once the outputs are rendered. */
void project_env_find_late(struct project_env *env, const struct versions_file *versions,
			   const GPtrArray *outputs);
