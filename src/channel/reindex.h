/* Rebuilding the indexes of a directory or bucket from the package files in it. */
#pragma once

#include "channel/channel.h"

struct reindex_options {
	const char *label; /* NULL for every label */
	bool start_shards, drop_shards;
	bool dry_run;
};

/* What became of one subdir's index. */
struct reindex_report {
	char *label, *subdir;
	unsigned packages;                    /* how many it lists now */
	GPtrArray *added, *updated, *removed; /* string lists of file names */
};

/* Returns a list of struct reindex_report. Every package is read before any index is written.
 */
GPtrArray *reindex_channel(const struct channel *channel, const struct reindex_options *options,
			   GError **error);
