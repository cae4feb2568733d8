/* From what a user typed to the upstream commits of the packages that it names. */
#pragma once

#include "query/search_hit.h"

/* Where to look. Every member but the first may be NULL, and must outlive the query. */
struct query_options {
	const char *platform; /* whose packages count where a channel has several */
	const char *const *channels;
	const char *label;      /* only this label of the channels */
	const char *ledger;     /* of a hosted channel */
	const char *prefix;     /* only this environment; else the active one is consulted too */
	const char *versions;   /* the VERSIONS file; else it is searched for */
	const char *history;    /* the project's repository */
	const char *upstream;   /* only this dependency */
	const char *pin;        /* the pin file of the project, as "PATH[:KEY]" */
	const char *evidence;   /* only this kind, by name */
	const char *repository; /* the upstream's, in place of the one that is recorded */
	bool wants_sources; /* every recipe is read, and a match without an answer is no error */
	bool needs_urls;    /* a commit alone does not answer: its repository must be known */
};

/* The conda or virtual environment that was activated last, or NULL. */
const char *query_active_prefix(void);

/* It keeps channels and repositories open, and hits borrow from it. */
typedef struct query Query;

struct query *query_new(const struct query_options *options, GError **error);
void query_free(struct query *query);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Query, query_free)

/* The [nightly] channel of the project's VERSIONS, or NULL. The query takes on its ledger. */
const char *query_own_channel(struct query *query);

/*
 * Every `struct search_hit` that the WHAT in `text` names, in order; NULL names all of the prefix.
 * At least one has an answer, if only a vendored one: else it is ERR_NO_ANSWER, with where we
 * looked and what comes nearest.
 */
GPtrArray *query_find(struct query *query, const char *text, GError **error);

/*
 * The one build that `what` names. Builds that differ in version or commit are ERR_NO_ANSWER. It
 * has one answer per upstream, and if inferred, one for the project's own repository too.
 */
struct search_hit *query_find_one(struct query *query, const char *what, GError **error);
