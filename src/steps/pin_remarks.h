/* What a build says, once each, about how its steps use the pins. */
#pragma once

#include "steps/state.h"

/*
 * The patches that pin files list, and sources that miss a pin's tie or followers. Under --strict
 * it fails where a package would hold other code than its tie, or --match, stands for.
 */
bool pin_remarks_report(const struct build *build, GError **error);
