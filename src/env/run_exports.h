/*
 * Which run exports an output receives, and where each goes. A received export is an object:
 * {"kind", "spec", "from": "build" or "host", "run_export": the exporter's name}.
 */
#pragma once

#include "env/solver/solver.h"
#include "env/solver/solver_state.h"
#include "recipe/output/output.h"

/* Appends those of the members of `environment` that `requested`, a string list of specs, names. */
bool run_exports_collect(struct solver *solver, const struct environment *environment,
			 const GPtrArray *requested, const char *from, json_t *received,
			 GError **error);

/* A new array without those that the output's ignore_run_exports names. */
json_t *run_exports_filter(const struct output *output, const json_t *received);

enum export_target {
	EXPORT_TO_HOST,
	EXPORT_TO_DEPENDS,
	EXPORT_TO_CONSTRAINS,
};

/* Appends to `entries`, in rattler-build's order and shape, those that go to `target`. */
void run_exports_route(const json_t *received, enum export_target target, bool is_noarch,
		       json_t *entries);
