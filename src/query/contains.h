/* Is a commit in a build? */
#pragma once

#include "query/nightlies.h"
#include "query/search.h"

enum containment {
	CONTAINS_YES,
	CONTAINS_NO,
	CONTAINS_UNKNOWN,
};

/* Text that does not apply is NULL. */
typedef struct ruling {
	enum containment result;
	const struct answer *built; /* the build's commit of the upstream in question */
	char *commit;               /* the one asked about, in full */
	int behind;                 /* for no: the commits up to it that the build lacks */
	char *equivalent;           /* for no: a commit in the build that makes the same change */
	char *uncompared;           /* for no: why such a commit may have been missed */
	char *reverted_by;          /* for yes: a commit in the build that says it reverts it */
	char *why;                  /* for unknown */
} Ruling;

/*
 * Judges by ancestry, in whichever upstream of `answers` has `text`: a hash, a commit's URL, a tag
 * or a branch. Whatever stands in the way makes the result unknown; only a cancellation is NULL.
 */
struct ruling *contains_commit(struct query *query, const GPtrArray *answers, const char *text,
			       GError **error);
void ruling_free(struct ruling *ruling);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ruling, ruling_free)
json_t *ruling_json(const struct ruling *ruling);

struct first_nightly {
	const struct nightly *nightly; /* the first that has it, else the newest */
	const struct nightly
		*published; /* the first with it that can still be installed, or NULL */
	unsigned undecided; /* earlier nightlies of which we cannot tell */
};

/* The ruling on `first->nightly`. `nightlies` is not empty. */
struct ruling *contains_first(struct query *query, const GPtrArray *nightlies, const char *text,
			      struct first_nightly *first, GError **error);
