/* From what a user typed to the upstream commits of the packages that it names. */
#pragma once

#include "query/answer.h"

/* Where to look. Every member may be NULL. */
struct query_options {
	const char *const *channels;
	const char *label;    /* only this label of the channels */
	const char *ledger;   /* of a hosted channel */
	const char *prefix;   /* an environment; else the active one is consulted */
	const char *versions; /* the VERSIONS file; else it is searched for */
	const char *history;  /* the project's repository */
	const char *upstream; /* only this dependency */
	const char *evidence; /* only this kind, by name */
};

/*
 * The answers for the one build that `what` names, one per upstream. An inferred build has one
 * for the project's own repository too. Several builds that differ in version or in a commit,
 * like none, are ERR_NO_ANSWER.
 */
GPtrArray *query_commits(const struct query_options *options, const char *what, GError **error);
