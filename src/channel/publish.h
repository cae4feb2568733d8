/* Putting a set into a channel, whole or not at all. After an interruption, call it again. */
#pragma once

#include "channel/ledger.h"

#define PUBLISH_INDEX_TIMEOUT_S 1200
#define SKIP_WHEELS_OPTION "skip-wheels"

struct publish_options {
	const char *label;
	const char *series;     /* NULL keeps the set's own */
	unsigned open_gates;    /* of enum gate: those that the user overrode */
	const char *sign_key;   /* an Ed25519 PEM file, or NULL */
	double index_timeout_s; /* how long a service may take to list the files */
	bool skips_wheels;      /* the set goes up without them, and so under another id */
	bool dry_run;
	bool requires_tests; /* even if the set does not say so */
	bool ends_night;     /* see gates_check_night */
	bool is_promotion;   /* set by promote_set: the set keeps all its packages */
	/* Set by promote_set: the entry, in the same ledger, that the set is promoted or restored
	 * from. */
	const struct ledger_entry *origin;
};

enum publish_outcome {
	PUBLISH_FAILED,
	PUBLISH_DONE,      /* or, in a dry run, would be */
	PUBLISH_UNCHANGED, /* the label had all of it already */
};

/* ERR_INVALID, with the ways forward, unless the channel can serve wheels. */
bool publish_check_wheels(const struct channel *channel, GError **error);

/* Finds what can be wrong before there is a set: the label, the key, a read-only channel. */
bool publish_check_options(const struct channel *channel, const struct publish_options *options,
			   GError **error);

/*
 * Checks the gates, uploads, lists, and reads the index back as a client would. `set` comes from
 * set_gather. A closed gate is ERR_FAILED and other bytes under a taken name ERR_CONFLICT; neither
 * changes anything.
 */
enum publish_outcome publish_set(const struct channel *channel, struct set *set,
				 const struct publish_options *options, GError **error);
