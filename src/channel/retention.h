/* Which sets a prune may remove. */
#pragma once

#include "channel/ledger.h"

/* With both limits, a set goes only if it is past both. */
struct prune_options {
	const char *label;
	const char *series;           /* NULL prunes each series on the label */
	const char *const *platforms; /* only sets with one of these; NULL for any */
	int keep;            /* the newest so many of a series stay; -1 for no such limit */
	double older_than_s; /* younger sets stay; -1 for no such limit */
	bool dry_run;
};

/*
 * Borrowed entries, oldest first, with those that are being pruned already. The string list
 * `reasons` gets a line for each set that stays although it is past the limits.
 */
GPtrArray *retention_find_due(const struct channel *channel, const struct ledger *ledger,
			      const struct prune_options *options, GPtrArray *reasons,
			      GError **error);
