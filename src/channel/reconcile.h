/*
 * The one way to change a channel. A command makes its decision in one write to the ledger, and
 * the reconciler brings files, indexes and page into line. docs/protocol.md has the argument.
 */
#pragma once

#include "channel/supply.h"

/*
 * Takes the lock, lets `decide` edit the ledger, supplies the files if `supply` is not NULL, and
 * reconciles. Returns the ledger as it was when the channel agreed with it.
 */
struct ledger *channel_change(const struct channel *channel, ledger_editor decide, void *data,
			      const struct supply *supply, struct errand errand, GError **error);

/*
 * Goes on until the channel agrees with the newest ledger, and replaces *ledger with that. The
 * caller holds the lock, and gives the errand its shelf.
 */
bool reconcile(const struct channel *channel, struct ledger **ledger, struct errand errand,
	       GError **error);
