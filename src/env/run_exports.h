/* Which run exports an output receives, and where each goes. Lists hold struct received_export. */
#pragma once

#include "env/solver/solver.h"
#include "recipe/output/output.h"

/* An empty list that owns its elements. */
GPtrArray *received_exports_new(void);

/* Appends those of the members of `environment` that `requested`, a string list of specs, names. */
bool run_exports_collect(struct solver *solver, const struct environment *environment,
			 const GPtrArray *requested, bool from_host, GPtrArray *received,
			 GError **error);

/* Appends to `kept` those that the output's ignore_run_exports does not name, in its spelling. */
void run_exports_filter(const struct output *output, const GPtrArray *received, GPtrArray *kept);

enum export_target {
	EXPORT_TO_HOST,
	EXPORT_TO_DEPENDS,
	EXPORT_TO_CONSTRAINS,
};

/* A new list of those that go to `target`, in rattler-build's order. */
GPtrArray *run_exports_route(const GPtrArray *received, enum export_target target, bool is_noarch);
