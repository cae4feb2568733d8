/*
 * All that decides what a step's script produces. The inputs are an object that maps a name that
 * people understand, such as "patch fix.patch", to a digest; the cache key is its digest.
 */
#pragma once

#include "steps/build.h"

/* Call it once the step's dependencies are resolved. */
json_t *step_inputs(const struct build *build, const struct step_state *state, GError **error);

/* True if the sources, which the inputs were chosen without reading, use the build number. */
bool step_inputs_lack_build_number(const json_t *inputs, const struct step_state *state,
				   const char *work_dir);
void step_inputs_add_build_number(json_t *inputs, const struct output *output);

/* Only its sources and patches. */
json_t *step_source_inputs(const struct step_state *state);

/* Only what surrounds every script and test: the launcher and --env. */
json_t *step_launch_inputs(const struct build *build);
