/*
 * All that decides what a step's script produces. The inputs map a name that
 * people understand, such as "patch fix.patch", to a digest; the cache key is its digest.
 */
#pragma once

#include "steps/state.h"

/* Call it once the step's dependencies are resolved. */
struct text_map *step_inputs(const struct build *build, const struct step_state *state,
			     GError **error);

/* True if the sources, which the inputs were chosen without reading, use the build number. */
bool step_inputs_lack_build_number(const struct text_map *inputs, const struct step_state *state,
				   const char *work_dir);
void step_inputs_add_build_number(struct text_map *inputs, const struct output *output);

/* Only its sources and patches. */
struct text_map *step_source_inputs(const struct step_state *state);

/* Only what surrounds every script and test: the launcher and --env. */
struct text_map *step_launch_inputs(const struct build *build);
