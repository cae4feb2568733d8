/* What the steps of a plan will depend on, found before any of them is built. */
#pragma once

#include "env/dependencies.h"
#include "steps/plan.h"
#include "steps/project.h"

struct foreseen_step {
	const struct step *step;
	bool needs_depends; /* set by the caller: its package's `depends` must be complete */
	struct dependencies *dependencies; /* NULL if it, or a step that it needs, has a failure */
	GError *failure;
	GPtrArray *packages; /* of struct env_package: one stand-in for its package, or none */
};

typedef struct forecast {
	const struct project *project;
	struct plan *plan;
	struct foreseen_step *steps; /* one for each of the plan's */
	struct solver *solver;
	GPtrArray *ties; /* of struct env_package */
	char *scratch;
} Forecast;

/* Solves nothing yet. `outputs` are the project's, or another rendering, of which none is left out.
 */
struct forecast *forecast_new(const struct project *project, const GPtrArray *outputs,
			      GError **error);
void forecast_free(struct forecast *forecast);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Forecast, forecast_free)

/* Solves each step's build and host environments afresh. A step's failure is not its failure. */
bool forecast_solve(struct forecast *forecast, GError **error);

/* The borrowed stand-ins of these steps, with the ties. NULL if a step could not be solved. */
GPtrArray *forecast_packages(const struct forecast *forecast, const GPtrArray *steps);

/* The record of a package that is still to be built. Both lists are string lists. */
struct package_record *foreseen_record(const struct output *output, const GPtrArray *depends,
				       const GPtrArray *constrains);
