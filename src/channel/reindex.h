/* Rebuilding the indexes of a directory or bucket from the package files in it. */
#pragma once

#include "channel/channel.h"

struct reindex_options {
	const char *label; /* NULL for every label */
	bool drop_shards;
	bool dry_run;
};

/*
 * An array of {"label", "subdir", "packages", "added", "updated", "removed"}, the last three being
 * file names. Every package is read before any index is written.
 */
json_t *reindex_channel(const struct channel *channel, const struct reindex_options *options,
			GError **error);
