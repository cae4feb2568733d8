/* Is a commit in a build? */
#pragma once

#include "query/nightlies.h"

enum containment {
	CONTAINS_YES,
	CONTAINS_NO,
	CONTAINS_UNKNOWN,
};

/* Text that does not apply is NULL. */
typedef struct verdict {
	enum containment result;
	const struct answer *built; /* the build's commit of the upstream in question */
	char *commit;               /* the one asked about, in full */
	int behind;                 /* for no: the commits up to it that the build lacks */
	char *equivalent;           /* for no: a commit in the build that makes the same change */
	char *reverted_by;          /* for yes: a commit in the build that says it reverts it */
	char *why;                  /* for unknown */
} Verdict;

/*
 * Judges by ancestry, in whichever upstream of `answers` has `rev`: a hash, a commit's URL, a tag
 * or a branch. Whatever stands in the way makes the result unknown; only a cancellation is NULL.
 */
struct verdict *contains_commit(struct query *query, const GPtrArray *answers, const char *rev,
				GError **error);
void verdict_free(struct verdict *verdict);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Verdict, verdict_free)
json_t *verdict_json(const struct verdict *verdict);

struct first_nightly {
	const struct nightly *nightly;   /* the first that has it, else the newest */
	const struct nightly *published; /* the first with it that can still be installed, or NULL */
	unsigned undecided;              /* earlier nightlies of which we cannot tell */
};

/* The verdict on `first->nightly`. `nightlies` is not empty. */
struct verdict *contains_first(struct query *query, const GPtrArray *nightlies, const char *rev,
			       struct first_nightly *first, GError **error);
