/* A channel's builds in the order in which they came out. */
#pragma once

#include "query/search.h"

struct nightly {
	char *title;                      /* "1.0.dev5 (set 0123abcd)" */
	const struct ledger_entry *entry; /* NULL in a channel that keeps no ledger */
	GPtrArray *packages;              /* struct search_hit, ties last; never empty */
	GPtrArray *answers;               /* borrowed from the packages, one per upstream */
};

/*
 * The `struct nightly`s in the ledger of `channel`, oldest first, also those that are gone. They
 * are those of the label that was asked for, else of `nightly`, else of any. `series` may be NULL.
 */
GPtrArray *nightlies_in_ledger(struct query *query, const char *channel, const char *series,
			       GError **error);

/* For a channel without a ledger: one for each version and build number of a package. */
GPtrArray *nightlies_of_package(struct query *query, const char *name, GError **error);

/* The error for an empty list: the channel lacks a ledger, or the ledger lacks sets. */
bool fail_no_nightlies(struct query *query, const char *channel, GError **error);
bool nightly_is_published(const struct nightly *nightly);

/* A withdrawn set is not listed, but a directory or bucket still has its files. */
bool nightly_can_be_installed(const struct nightly *nightly);

/* {"version", "commits": {UPSTREAM: COMMIT}} and, from a ledger, set, label, state and time. */
json_t *nightly_json(const struct nightly *nightly);
