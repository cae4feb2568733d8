/* The first half of a step: from its inputs to its package, or for a stage to its files. */
#pragma once

#include "steps/build.h"

/* Takes the result from the cache if it can, and otherwise runs the script. */
bool step_build(const struct build *build, struct step_state *state, GError **error);
