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

/* Fills in `install` or `build`. False only for a cancellation. */
bool doctor_prescribe(struct query *query, struct complaint *complaint, GError **error);

/* The answer of `package` that `runtime` contradicts, or NULL. `wanted` receives the other. */
const struct answer *doctor_find_conflict(const struct search_hit *runtime,
					  const struct search_hit *package,
					  const struct answer **wanted);

/* A runtime from another tool records only its own commit, whose tree pins the package's upstream.
 */
bool doctor_follow_pins(struct query *query, struct search_hit *runtime,
			const struct search_hit *package, GError **error);

/* True if both have an answer for some upstream. */
bool doctor_can_compare(const struct search_hit *runtime, const struct search_hit *package);
