/* All that can be known, and found wrong, about the steps before any script runs. */
#pragma once

#include "steps/build.h"

bool prepare_steps(struct build *build, GError **error);
