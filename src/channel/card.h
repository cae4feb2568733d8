/* One set on the channel's page. */
#pragma once

#include "channel/ledger.h"

/* `entries` holds the set's ledger entries, one for each label, oldest first. */
void card_write(GString *html, const struct channel *channel, const char *root_url,
		const GPtrArray *entries);
