/* The state of a query, and the places that it searches. Only for src/query. */
#pragma once

#include "query/query.h"
#include "query/what.h"
#include "upstream/git/repo.h"
#include "upstream/pins/versions_file.h"

struct query {
	struct query_options options;
	GPtrArray *files; /* struct versions_file: the project's, if any, then the shipped one */
	GHashTable *channels;    /* as typed, to struct open_channel */
	GHashTable *repos;       /* URL to struct repo */
	GHashTable *pin_readers; /* struct repo to its struct pin_reader */

	/* The question. */
	char *commit;         /* only an answer with this commit counts; or NULL */
	bool asks_of_all;     /* that is asked of every package, since none was named */
	bool asks_about_many; /* so --repo and --history cannot be meant for every package */
	bool needs_one_build; /* and takes it from elsewhere if the named channels lack it */
	bool is_exporting;

	/* What may be fetched just now. */
	bool online;          /* nothing local answered, so repositories may be fetched */
	bool defers_files;    /* what partial clones lack is only noted for now */
	bool clones_archives; /* their repositories, of which an environment has dozens */

	/* What has been tried. */
	bool has_read_channel;
	unsigned remote_recipes;      /* how many were read for hits that a ledger gave */
	struct text_map *unreachable; /* an archive's repository that could not be cloned, to why */

	/* For the error if there is no answer. */
	GPtrArray *looked; /* string list */
	GHashTable *seen;  /* package name to a string list of versions */
};

#define WHERE_ELSE_TO_LOOK "-c CHANNEL, -p PREFIX and --history REPOSITORY say where else to look"

/* Like query_find, but finding no answer is no error. */
GPtrArray *query_search(struct query *query, const struct what *what, GError **error);

/* False if --evidence asks for another kind. */
bool query_wants(const struct query *query, enum evidence evidence);

void query_note_place(struct query *query, const char *format, ...) G_GNUC_PRINTF(2, 3);
void query_note_version(struct query *query, const char *name, const char *version);

/* ERR_NO_ANSWER with the hits' reasons, the places searched and the nearest versions. */
bool query_fail_unanswered(const struct query *query, const struct what *what,
			   const GPtrArray *hits, GError **error);

/* The end of such an error: the places searched, on lines of their own. */
char *query_places(const struct query *query);

/* As what_matches, for a hit of either kind. */
const struct reading *what_matches_hit(const struct what *what, const struct search_hit *hit);

/* Turns an error into one of a hit's reasons. False, with `error`, for a cancellation. */
bool note_reason(GPtrArray *reasons, GError **cause, GError **error);

/* Environments. A NULL `what` matches every package but ties. */
bool search_prefix(struct query *query, const char *prefix, const struct what *what,
		   GPtrArray *hits, GError **error);

/* Reads an installed package that has left the cache from the URL that it came from. */
bool search_origin(struct search_hit *hit, GError **error);

/* Channels. */
struct open_channel {
	struct channel *channel;
	struct ledger *ledger;
	const char *label; /* the one that was asked for, or NULL */
};

/* Borrowed. `given` is a path, a URL or a bare conda name. */
const struct open_channel *query_channel(struct query *query, const char *given, GError **error);
void open_channel_free(struct open_channel *open);
bool search_channel(struct query *query, const char *name, const struct what *what, GPtrArray *hits,
		    GError **error);
struct search_hit *hit_from_ledger(const struct open_channel *open,
				   const struct ledger_entry *entry,
				   const struct set_package *package);

/* [release] sections: first the versions that match, then the answers for any hit. */
void search_releases(struct query *query, const struct what *what, GPtrArray *hits);
void add_declared(const struct query *query, struct search_hit *hit);
bool release_speaks_for(const struct query *query, const struct release *release,
			const struct search_hit *hit);
struct answer *hit_add_fact(struct search_hit *hit, const struct release *release,
			    const struct release_commit *fact);

/* False where only the history itself may answer, and not what was exported from it. */
bool query_takes_exported(const struct query *query);

/* [history] sections, likewise. */
bool search_histories(struct query *query, const struct what *what, GPtrArray *hits,
		      GError **error);
bool add_inferred(struct query *query, struct search_hit *hit, GError **error);

/* Looks for the pin of `upstream` in the trees of the commits that the package records. */
bool add_pinned(struct query *query, struct search_hit *hit, const char *upstream, GError **error);

/* Adds a hit for a whole version if `what` matches it and no build of it was found. */
void search_add_version(struct query *query, const struct what *what, const char *name,
			const char *version, GPtrArray *hits);

/* The package that --history is taken to be about where none is named. */
char *query_history_package(const struct query *query);

/* The first [history] section that covers the package, or NULL. */
const struct history *query_history(const struct query *query, const char *package);

/* The same for a dependency, however its pin spells the name of one of those packages. */
const struct history *query_history_named(const struct query *query, const char *name);

/* Replaces what was declared and inferred for the hit. The answers are not settled yet. */
bool query_complete(struct query *query, struct search_hit *hit, GError **error);

/* Repositories. They are borrowed, and a remote one is only fetched if the query is online. */
struct repo *query_repo(struct query *query, const char *url, GError **error);

/* A project whose history answers for a package. */
struct project_history {
	const char *name;
	const struct history *section; /* NULL if --history alone names it */
	struct repo *repo;
};

/* True with no repository if the package has no history, or it would take the network too soon. */
bool query_project(struct query *query, const char *package, struct project_history *project,
		   GError **error);

/*
 * Adds the project's answers to the hit, and returns the project's commit if there is just one.
 * `gaps` may be NULL, and gets the reason for each upstream whose pin leads to no commit.
 */
char *infer_release(struct query *query, const struct project_history *project,
		    struct search_hit *hit, struct text_map *gaps, GError **error);

/* Sets `*needs_files` if what it misses is worth the network even before the query is online. */
typedef bool (*query_round)(struct query *query, const void *data, bool *needs_files,
			    GError **error);

/*
 * Runs `round` until partial clones have nothing more to give it. The files that a round misses are
 * only noted, and then fetched in one request for each repository.
 */
bool query_in_rounds(struct query *query, query_round round, const void *data, GError **error);

/* The repository of an answer's upstream, which has the answer's commit. */
struct repo *query_repo_of(struct query *query, const struct answer *answer, GError **error);

/* Likewise, where --repo may be that of another upstream. */
struct repo *query_any_repo_of(struct query *query, const struct answer *answer, GError **error);
bool query_is_named_repo(const struct query *query, const struct repo *repo);

/* The commit of a tag or short hash. ERR_NOT_FOUND if it is neither there, as a branch is. */
char *query_resolve_ref(struct query *query, const char *url, const char *ref, GError **error);

/* The VERSIONS pin for an answer's upstream, or NULL. */
const struct pin *query_pin(const struct query *query, const char *name, const char *url);
