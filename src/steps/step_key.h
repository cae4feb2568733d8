/*
 * All that decides what a step's script produces. The inputs map a name that
 * people understand, such as "patch fix.patch", to a digest; the cache key is its digest.
 */
#pragma once

#include "steps/state.h"

#define INPUT_VERSION "the version"

/* All that is known before it runs. Call it once the step's dependencies are resolved. */
struct text_map *step_inputs(const struct build *build, const struct step_state *state,
			     GError **error);

/*
 * Only those that come from the project, and so are the same on every machine and for every build
 * number. `script` and `sources` may be NULL.
 */
struct text_map *step_project_inputs(const struct project *project, const struct output *output,
				     const struct recipe_folder *folder,
				     const struct script *script, const GPtrArray *sources,
				     GError **error);

/* Only a list of struct source, with their patches. */
struct text_map *step_source_inputs(const GPtrArray *sources);

/* Only what surrounds every script and test: the launcher, --env and --sandbox. */
struct text_map *step_launch_inputs(const struct build *build);
