/* What packages need of each other: what can be installed, and what must stay. */
#pragma once

#include "channel/catalog.h"

/* The least standing among the packages of an entry that is not pruned. */
enum standing dependents_judge_set(const struct catalog *catalog, const struct ledger_entry *entry);

/*
 * `leaving` is a set of entries that are to go from `label`. This takes out of it those without
 * which a kept package could not be installed, and adds to the string list
 * `reasons` a line for each.
 */
void dependents_keep_needed(const struct catalog *catalog, const char *label, GHashTable *leaving,
			    GPtrArray *reasons);

/*
 * Adds a line to the string list `problems` for each need, of a package that `label` (NULL for any)
 * lists, that the channel once met and meets no more. `notes` gets the doubtful needs.
 */
void dependents_find_broken(const struct catalog *catalog, const char *label, GPtrArray *problems,
			    GPtrArray *notes);
