/* Taking sets off a label, while sparing what other sets need and what is not ours. */
#pragma once

#include "channel/channel.h"
#include "channel/ledger.h"

/* ERR_INVALID where a service can only delete. */
bool withdraw_check_possible(const struct channel *channel, GError **error);

/* Unlists a bad set. Its files stay, so promote_set can list it again. `entry` is one of `ledger`,
 * which was read from the channel. */
bool withdraw_set(const struct channel *channel, const struct ledger *ledger,
		  const struct ledger_entry *entry, const char *reason, bool dry_run,
		  GError **error);

/* With both limits, a set goes only if it is past both. */
struct prune_options {
	const char *label;
	const char *series;   /* NULL prunes each series on the label */
	const char *platform; /* NULL prunes each platform */
	int keep;             /* the newest so many of a series stay; -1 for no such limit */
	double older_than_s;  /* younger sets stay; -1 for no such limit */
	bool dry_run;
};

/* Removes old sets. Their entries, and so their commits, stay in the ledger. Returns a copy of the
 * struct ledger_entry of each. */
GPtrArray *prune_sets(const struct channel *channel, const struct prune_options *options,
		      GError **error);
