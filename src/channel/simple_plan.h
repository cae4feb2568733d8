/*
 * Bringing a label's simple index into line with the ledger. Each page is swapped as a subdir's
 * index is, and none is ever deleted, since its revision is what keeps a slow writer out.
 */
#pragma once

#include "channel/delivery.h"

typedef struct simple_plan SimplePlan;

/*
 * Reads the pages, and adds the wheels whose files are gone to the round's `unlistable`. If it
 * marks the round as unfinished, the plan must not be carried out.
 */
struct simple_plan *simple_plan_make(struct round *round, GError **error);
bool simple_plan_carry_out(struct simple_plan *plan, GError **error);
void simple_plan_free(struct simple_plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SimplePlan, simple_plan_free)
