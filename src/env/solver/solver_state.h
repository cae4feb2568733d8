/* What the files behind env/solver/solver.h share. */
#pragma once

#include "conda/client.h"
#include "env/solver/solver.h"

struct solver {
	GPtrArray *chosen_channels; /* string list, from the options */
	const char *platform;
	bool refresh, any_channel;
	struct run_settings run;
	struct spares *spares; /* may be NULL */
	gint64 started;        /* microseconds of real time */

	/* Each of these is made on first use, and then never changes or goes away. */
	GMutex mutex;
	struct solver_program *program;
	struct http_route *route; /* with the program */
	char *settings_digest;    /* from condarc */
	GHashTable *channels;     /* platform and text to struct solver_channel */
};

const struct solver_program *solver_get_program(struct solver *solver, GError **error);

static inline const char *solver_platform(const struct solver *solver,
					  const struct package_sources *sources)
{
	return sources->platform ?: solver->platform;
}

/* The struct solver_channel elements, borrowed from the solver, that a request uses. */
GPtrArray *solver_get_channels(struct solver *solver, const struct package_sources *sources,
			       GError **error);

/* solver_solve for specs and local packages that have no conditions, extras or flags. */
struct environment *solver_solve_plain(struct solver *solver, const GPtrArray *specs,
				       const struct package_sources *sources, GError **error);
