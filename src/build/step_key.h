/*
 * All that decides what a step's script produces. The inputs are an object that maps a name that
 * people understand, such as "patch fix.patch", to a digest; the cache key is its digest.
 */
#pragma once

#include "build/build.h"

/* Call it once the step's dependencies are resolved. */
json_t *step_inputs(const struct build *build, const struct step_state *state, GError **error);

/* Only its sources and patches. */
json_t *step_source_inputs(const struct step_state *state);

/* Only what surrounds every script and test: the launcher and --env. */
json_t *step_launch_inputs(const struct build *build);
