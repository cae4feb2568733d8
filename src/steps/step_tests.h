/* A step's tests. A pass is remembered for as long as the tests and their environments stay. */
#pragma once

#include "steps/state.h"

/* The step's test needs must be built. */
bool step_test(const struct build *build, struct step_state *state, bool guard_held,
	       GError **error);
