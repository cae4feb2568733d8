/* Dividing a plan's steps among several machines. */
#pragma once

#include "steps/plan.h"

/* Pure, so that all machines agree. Sets each member's `partition`, and returns the number of
 * groups of steps that must stay together. */
int partition_assign(const struct plan *plan, int partition_count);
