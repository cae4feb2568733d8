/* One set on the channel's page. */
#pragma once

#include <glib.h>

#include "channel/channel.h"

/* Writing HTML in which foreign text stays text. */

/* Appends `markup`, with each `%s` replaced by the next argument, escaped. NULL counts as "". */
void html_add(GString *html, const char *markup, ...) G_GNUC_PRINTF(2, 3);

/* `entries` holds the set's ledger entries, one for each label, oldest first. */
void card_write(GString *html, const struct channel *channel, const char *root_url,
		const GPtrArray *entries);
