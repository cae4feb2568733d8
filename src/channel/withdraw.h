/* Unlisting a bad set. Its files stay, so channel/promote.h can list it again. */
#pragma once

#include "channel/ledger.h"

/* ERR_INVALID where a service can only delete. */
bool withdraw_check_possible(const struct channel *channel, GError **error);

/* `entry` is one of `ledger`, which was read from the channel. */
bool withdraw_set(const struct channel *channel, const struct ledger *ledger,
		  const struct ledger_entry *entry, const char *reason, bool dry_run,
		  GError **error);
