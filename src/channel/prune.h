/* Removing old sets. Their entries, and so their commits, stay in the ledger. */
#pragma once

#include "channel/channel.h"

/* With both limits, a set goes only if it is past both. */
struct prune_options {
	const char *label;
	const char *series;   /* NULL prunes each series on the label */
	const char *platform; /* NULL prunes each platform */
	int keep;             /* the newest so many of a series stay; -1 for no such limit */
	double older_than_s;  /* younger sets stay; -1 for no such limit */
	bool dry_run;
};

/* An array of the sets that were removed, as ledger_entry_to_json gives them. */
json_t *prune_sets(const struct channel *channel, const struct prune_options *options,
		   GError **error);
