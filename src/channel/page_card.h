/* One set on the page. */
#pragma once

#include "channel/ledger.h"

#define CARD_MAX_BYTES 250000

/* `entries` holds the set's ledger entries, one for each label, oldest first. Its files are listed
 * if they fit into the bytes of *room_for_files, which shrinks. */
void card_write(GString *html, const struct channel *channel, const char *root_url,
		const GPtrArray *entries, size_t *room_for_files);

/* Of those, the one to install from and link to: the newest that is published, else that has files.
 */
const struct ledger_entry *card_best_entry(const GPtrArray *entries);
