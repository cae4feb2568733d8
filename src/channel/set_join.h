/* One set from the sets of several output directories: partitions, platforms or whole builds. */
#pragma once

#include "channel/set.h"

/*
 * Fills an empty set from a list of sets that each have their folder, and sorts that list. A
 * partition that is missing, or parts that were planned from other inputs, are ERR_INVALID.
 */
bool set_join_parts(struct set *set, GPtrArray *parts, GError **error);

/* Once it has all its packages: ERR_INVALID if it still awaits a platform. */
bool set_check_awaited(struct set *set, GError **error);
