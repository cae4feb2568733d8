/* The ledger by file: which sets hold each path, and so whether it is listed and kept. */
#pragma once

#include "channel/ledger.h"

/* Beside the STATE_BITs: a set for which ledger_entry_is_shown holds. */
#define STATES_SHOWN STATE_BIT(ENTRY_PRUNED + 1)

/* It borrows from the ledger. */
struct holding {
	const struct set_package *package;
	GPtrArray *entries; /* of struct ledger_entry, oldest first */
	unsigned states;    /* of all of those */
};

typedef struct holdings {
	GPtrArray *all;      /* of struct holding, in the ledger's order */
	GHashTable *by_path; /* the same, by "SUBDIR/FILE" */
	GHashTable *commits; /* from a commit to the states of the sets that were built from it */
} Holdings;

/* Of one label, or of all for NULL. Later changes to the ledger's entries do not show in it. */
struct holdings *holdings_new(const struct ledger *ledger, const char *label);
void holdings_free(struct holdings *holdings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Holdings, holdings_free)

/* NULL for a file that no set ever held. */
const struct holding *holdings_find(const struct holdings *holdings, const char *subdir,
				    const char *file);

/* True if a set in one of `states` holds the path. */
bool holdings_hold(const struct holdings *holdings, unsigned states, const char *path);

/* The same, or if the package is a tie that such a set may rely on without holding it. */
bool holdings_need(const struct holdings *holdings, unsigned states,
		   const struct set_package *package);

/* True if a kept set's upload of it has been seen to the end. */
bool holding_is_in_place(const struct holding *holding);

/* True while its upload is under way, if another tool had listed it. Then it stays as it is. */
bool holding_was_there_first(const struct holding *holding);

/* Why installers are to pass over a kept wheel, or NULL if a shown set has it. Borrowed. */
const char *holding_yank_reason(const struct holding *holding);

/* The newest set that holds it. */
const struct ledger_entry *holding_newest(const struct holding *holding);
