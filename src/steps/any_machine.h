/* Solving for whichever machine a package is meant for, such as one with a GPU or a newer glibc. */
#pragma once

#include "env/solver/solver.h"

/* True if the spec is of a virtual package, such as `__cuda >=12`. */
bool spec_is_virtual(const char *spec);

/* True if it depends on another operating system, whose channels are not solved against here. */
bool record_is_for_other_system(const struct package_record *record);

/* A copy that neither depends on a virtual package nor constrains one. */
struct package_record *record_for_any_machine(const struct package_record *record);

/* True if `name` can be installed, given the virtual packages that the channels' packages need. */
bool solves_on_some_machine(struct solver *solver, const char *name, struct package_sources sources,
			    GError **error);

/* The same, with the solution. That stays NULL if it needs a virtual package that we cannot feign.
 */
bool solve_for_some_machine(struct solver *solver, const char *name, struct package_sources sources,
			    struct environment **solution, GError **error);
