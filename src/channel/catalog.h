/* Every package of a channel with what it needs of the others, on all labels. It is no solver: it
 * looks at one dependency at a time, and only at names that the channel has. */
#pragma once

#include "channel/holdings.h"

typedef struct catalog Catalog;

/* Reads the indexes. The ledger must outlive the catalog. */
struct catalog *catalog_read(const struct channel *channel, const struct ledger *ledger,
			     GError **error);
void catalog_free(struct catalog *catalog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Catalog, catalog_free)

/*
 * `leaving` is a set of entries that are to go from `label`. This takes out of it those without
 * which a kept package of another series could not be installed, and adds to the string list
 * `reasons` a line for each.
 */
void catalog_keep_needed(struct catalog *catalog, const char *label, GHashTable *leaving,
			 GPtrArray *reasons);

/* True if a package of the set needs one of another series that the channel had and lists no more.
 */
bool catalog_is_broken(struct catalog *catalog, const struct ledger_entry *entry);

/*
 * Adds a line to the string list `problems` for each such need of a package that `label` (NULL for
 * any) lists. `notes` gets the other needs that name a package of the ledger and fit none.
 */
void catalog_find_broken(struct catalog *catalog, const char *label, GPtrArray *problems,
			 GPtrArray *notes);
