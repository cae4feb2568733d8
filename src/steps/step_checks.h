/* The checks of one package that need no environment: contents, sizes, links and overlaps. */
#pragma once

#include "steps/build.h"

/* Reports the warnings, and fails with all the errors. The step's run needs must be built. */
bool step_check(const struct build *build, struct step_state *state, GError **error);
