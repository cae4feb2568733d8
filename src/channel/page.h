/* index.html: the sets of a directory or bucket, for people. */
#pragma once

#include <glib.h>

#include "channel/channel.h"

/*
 * Brings the page up to date with the ledger, unless someone else wrote the page that is there.
 * It stays under 1 MB, by leaving sets out. Does nothing for a hosted service. The caller holds the
 * store's lock.
 */
bool page_refresh(const struct channel *channel, GError **error);
