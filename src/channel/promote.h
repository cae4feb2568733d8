/* Publishing a set from a channel that holds it, in place of an output directory. */
#pragma once

#include "channel/publish.h"

/*
 * Publishes the bytes of `entry`, a set of `from`, with their signatures, to the label that
 * `options` names in `to`, which may be `from` itself. On the entry's own label, this undoes a
 * withdrawal.
 */
enum publish_outcome promote_set(const struct channel *from, const struct ledger_entry *entry,
				 const struct channel *to, const struct publish_options *options,
				 GError **error);
