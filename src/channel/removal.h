/* Taking sets off a label, while sparing what other sets need and what is not ours. */
#pragma once

#include "channel/retention.h"

/* ERR_INVALID where a service can only delete. */
bool withdraw_check_possible(const struct channel *channel, GError **error);

/* Unlists a bad set. Its files stay, so promote_set can list it again. */
bool withdraw_set(const struct channel *channel, const struct ledger_entry *entry,
		  const char *reason, bool dry_run, GError **error);

/* Removes old sets. Their entries, and so their commits, stay in the ledger. Returns a copy of the
 * struct ledger_entry of each. */
GPtrArray *prune_sets(const struct channel *channel, const struct prune_options *options,
		      GError **error);
