/* Which recipes a run has. */
#pragma once

#include "steps/options.h"
#include "upstream/pins/versions_file.h"

/*
 * Adds to a string list those that the options name, else those that VERSIONS lists, else those in
 * the usual places. Sets `listing` only in the second case.
 */
bool project_recipes_find(const struct build_options *options, GPtrArray *recipes,
			  struct versions_file **listing, GError **error);

/* True if VERSIONS lists the recipes, but the options name their own. */
bool project_recipes_are_chosen(const struct build_options *options,
				const struct versions_file *versions);

/* Warns of each pattern under [nightly] optional that no output matches. `versions` may be NULL. */
void project_recipes_check_optional(const struct build_options *options,
				    const struct versions_file *versions, const GPtrArray *outputs);
