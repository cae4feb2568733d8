/* Listing a set that a channel already holds: on another label, or again on its own. */
#pragma once

#include "channel/publish.h"

/*
 * Publishes the bytes of `entry`, a set of `from`, to the label that `options` names in `to`, which
 * is `from` itself except for a service without labels. On the entry's own label, this undoes a
 * withdrawal.
 */
enum publish_outcome promote_set(const struct channel *from, const struct ledger_entry *entry,
				 const struct channel *to, const struct publish_options *options,
				 GError **error);
