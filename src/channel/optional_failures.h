/* A failure in a later test or in another job costs what it would have in a single build. */
#pragma once

#include "channel/set.h"

/*
 * Takes out the packages that cannot be installed, since a step that failed or was skipped in
 * another job was to make what they need. Those that are not optional join the set's failed steps.
 * The set's files must have been read.
 */
void set_shed_stranded(struct set *set);

/*
 * Takes out the packages that close a gate for tests, and those that need them. That makes the set
 * incomplete and gives it another id. Nothing changes unless all of those are optional. The set's
 * files must have been read.
 */
void set_shed_optional_failures(struct set *set, unsigned open_gates);
