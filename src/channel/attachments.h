/* The logs and metrics that go up beside a set. */
#pragma once

#include "channel/backend/store.h"
#include "channel/ledger.h"

/* Maps the name of each file below logs/ and metrics/ of the set's folders to its path. */
struct text_map *attachments_find(const struct set *set, GError **error);

/* The names that are worth a link: all but the files that a report.html above them presents. */
GPtrArray *attachments_to_link(const struct text_map *attachments);

bool attachments_upload(struct store *records, const struct set *set,
			const struct text_map *attachments, GError **error);

/* Copies those of a set into a folder, as an output directory has them. */
bool attachments_download(const struct channel *channel, const struct ledger_entry *entry,
			  const char *into, GError **error);
