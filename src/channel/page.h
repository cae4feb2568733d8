/* index.html: the sets of a directory or bucket, for people. */
#pragma once

#include <glib.h>

#include "channel/channel.h"

/* `entries` holds the set's ledger entries, one for each label, oldest first. */
void card_write(GString *html, const struct channel *channel, const char *root_url,
		const GPtrArray *entries);

/*
 * Brings the page up to date with the ledger, unless someone else wrote the page that is there.
 * Does nothing for a hosted service. The caller holds the store's lock.
 */
bool page_refresh(const struct channel *channel, GError **error);
