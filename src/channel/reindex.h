/* Rebuilding the indexes of a directory or bucket from the package files in it. */
#pragma once

#include "channel/delivery.h"

struct reindex_options {
	const char *label; /* NULL for every label */
	bool start_shards, drop_shards;
	bool dry_run;
};

/* Returns a list of struct index_report. Every package is read before any index is written. */
GPtrArray *reindex_channel(const struct channel *channel, const struct reindex_options *options,
			   GError **error);
