/* An optional package that fails its tests after the build costs what it would have in it. */
#pragma once

#include "channel/set.h"

/*
 * Takes out the packages that close a gate for tests, and those that need them. That makes the set
 * incomplete and gives it another id. Nothing changes unless all of those are optional. The set's
 * files must have been read.
 */
void set_shed_optional_failures(struct set *set, unsigned open_gates);
