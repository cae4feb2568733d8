/* Do the packages of an environment agree about their upstreams, and if not, what cures it? */
#pragma once

#include "query/cure.h"

typedef struct diagnosis {
	GPtrArray *installed;  /* struct search_hit */
	GPtrArray *complaints; /* struct complaint */
} Diagnosis;

/* Examines the query's prefix. `profiler` may name a package that should match but is absent. */
struct diagnosis *doctor_examine(struct query *query, const char *profiler, GError **error);
void diagnosis_free(struct diagnosis *diagnosis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diagnosis, diagnosis_free)
