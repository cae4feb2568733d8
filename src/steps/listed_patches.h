/* A package's copies of the patches that `patches = true` applied, which a rebuild needs. */
#pragma once

#include "steps/state.h"

/* Adds to `members` those of the step's sources, and of its staging output's. */
void listed_patches_store(GPtrArray *members, const struct step_state *state);

/*
 * A copy of `spec`, the source at `commit`, that has them before its own patches. `package` is the
 * folder in which the package of `provenance` is extracted.
 */
struct source_spec *listed_patches_restore(const struct source_spec *spec, const char *commit,
					   const struct provenance *provenance,
					   const char *package);
