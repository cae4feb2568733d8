/* index.html: the sets of a directory or bucket, for people. */
#pragma once

#include <glib.h>

#include "channel/channel.h"

/* `entries` holds the set's ledger entries, one for each label, oldest first. Its files are listed
 * if they fit into the bytes of *room_for_files, which shrinks. */
void card_write(GString *html, const struct channel *channel, const char *root_url,
		const GPtrArray *entries, size_t *room_for_files);

/*
 * Brings the page up to date with the ledger, unless someone else wrote the page that is there.
 * It stays under 1 MB, by leaving sets out. Does nothing for a hosted service. The caller holds the
 * store's lock.
 */
bool page_refresh(const struct channel *channel, GError **error);
