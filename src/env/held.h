/* Holding an environment to builds that were chosen earlier, whatever has been published since. */
#pragma once

#include "env/solver/solver.h"

/*
 * Like solver_solve. `held` is a list of struct package_record, or NULL. It asks for no package:
 * but a member that has the name of one of them must be one of them.
 */
struct environment *held_solve(struct solver *solver, const GPtrArray *specs,
			       const struct package_sources *sources, const GPtrArray *held,
			       GError **error);
