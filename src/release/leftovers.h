/* What pruned sets have left behind in an output directory. */
#pragma once

#include "channel/ledger_query.h"

/*
 * Removes from `folder` and its index the packages of the series' pruned sets. A file stays if its
 * bytes are not those that the ledger names, if the folder's set.json or a set that is not pruned
 * has it, or if nothing else there meets a requirement of a package that stays.
 */
bool leftovers_remove(const char *folder, const struct ledger *ledger, const struct series *series,
		      GError **error);
