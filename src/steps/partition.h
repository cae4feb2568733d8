/* Splits a plan's steps into shares for separate machines. Pure, so that all machines agree. */
#pragma once

#include "steps/plan.h"

/* Sets each member's `share`, and returns the number of groups of steps that must stay together. */
int partition_assign(const struct plan *plan, int share_count);
