/* Do the packages of an environment agree about their upstreams, and if not, what cures it? */
#pragma once

#include "query/search.h"

enum ailment {
	AILMENT_MISMATCH,
	AILMENT_UNKNOWN, /* a runtime and its profiler have no known upstream in common */
	AILMENT_ABSENT,  /* the profiler is not installed, which is no fault */
};

/* What is the matter with one package, taking the runtime as given. */
struct complaint {
	enum ailment ailment;
	struct search_hit *runtime;
	char *package;                      /* the profiler's name */
	const struct search_hit *installed; /* NULL if it is absent */
	const struct answer *wanted, *has;  /* for a mismatch */
	char *install;                      /* the command for a published match, or NULL */
	char *build;                        /* else the command that builds one, or NULL */
};

typedef struct diagnosis {
	GPtrArray *installed;  /* struct search_hit */
	GPtrArray *complaints; /* struct complaint */
} Diagnosis;

/* Examines the query's prefix. `profiler` may name a package that should match but is absent. */
struct diagnosis *doctor_examine(struct query *query, const char *profiler, GError **error);
void diagnosis_free(struct diagnosis *diagnosis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diagnosis, diagnosis_free)
