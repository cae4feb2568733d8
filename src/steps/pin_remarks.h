/* What a build says, once each, about how its steps use the pins. */
#pragma once

#include "steps/state.h"

/* The patches that pin files list, and sources that miss a pin's tie or followers. */
void pin_remarks_report(const struct build *build);
