/* What the tree of one commit pins, as answers. Only for src/query. */
#pragma once

#include "query/search.h"

/* A project's tree, read from its repository or else from the sections exported from that. */
struct pinning_tree {
	struct repo *repo;  /* NULL if it is not at hand */
	GPtrArray *commits; /* string list; with several, only what they agree on counts */
	const struct answer *pinned_as; /* what led to a dependency's tree; else NULL */
	char *basis;                    /* as history_commits gives it; may be NULL */
};

struct pinning_tree *pinning_tree_new(struct repo *repo, const char *commit,
				      const struct answer *pinned_as);
void pinning_tree_free(struct pinning_tree *tree);
typedef struct pinning_tree PinningTree;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PinningTree, pinning_tree_free)

/* Which pins may stand for a name. Each kind takes those before it too. */
enum name_fit {
	FIT_NAMESAKE, /* its very name, but not the tree's own project that is called so too */
	FIT_EXACT,
	FIT_WORDS,
	FIT_ANY, /* also the tree's only pin, if that names no dependency */
};

struct pin_wish {
	const char *upstream;
	enum name_fit fit;
	const char *place;      /* "PATH[:KEY]", or NULL */
	const char *repository; /* where a pinned tag is looked up; NULL for the pin's own URL */
};

/* Adds the answer to the hit. No pin is ERR_NOT_FOUND, and one without a commit ERR_NO_ANSWER. */
struct answer *pinning_tree_answer(struct query *query, const struct pinning_tree *tree,
				   const struct pin_wish *wish, struct search_hit *hit,
				   GError **error);

/* The names of its dependencies as a string list; with a `place`, of the one that is there. */
GPtrArray *pinning_tree_names(struct query *query, const struct pinning_tree *tree,
			      const char *place, GError **error);

/* The tree of an answer's commit. The answer must outlive it. */
struct pinning_tree *pinning_tree_of(struct query *query, const struct answer *answer,
				     GError **error);
