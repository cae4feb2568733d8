/* A tie that no shown set holds is listed for as long as anything that is listed needs it. */
#pragma once

#include "channel/index_plan.h"

/* Adds those ties to the plans that index_plans_make made, and notes which files must stay. */
bool tie_plan_add(struct round *round, const GPtrArray *plans, GError **error);
