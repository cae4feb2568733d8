/* Which sets of a series take the place of an older one. A set that --variant restricted takes only
 * that of the variants which it has. */
#pragma once

#include "channel/ledger.h"

/* How often each value was given with --variant in each series, pruned sets included. */
GHashTable *succession_count_given(const struct ledger *ledger);

/* Counts sets of one series. */
typedef struct succession Succession;

/* It borrows the result of succession_count_given, and the sets that it counts. */
struct succession *succession_new(GHashTable *given);
void succession_free(struct succession *succession);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Succession, succession_free)

void succession_add(struct succession *succession, const struct set *set);

/* How many of the counted sets take this one's place, in the variant that has the fewest. */
int succession_count(const struct succession *succession, const struct set *set);
