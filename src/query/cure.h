/* The command that brings a matching profiler: from a channel if one has it, else from source. */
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

/* Fills in `install` or `build`. False only for a cancellation. */
bool cure_prescribe(struct query *query, const GPtrArray *installed, struct complaint *complaint,
		    GError **error);
