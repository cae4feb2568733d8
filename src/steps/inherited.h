/* The commits that a package has through its host dependencies, as their provenance gives them. */
#pragma once

#include "steps/state.h"

/* Keeps the records that the host prefix holds with the step's result. Call it before the script.
 */
bool inherited_keep_records(const struct step_state *state, const char *prefix, GError **error);

/*
 * Adds them to its provenance, with those of its staging output. The step's result is at hand,
 * fresh or from the cache: both give the same. No commit is recorded twice.
 */
bool inherited_record(const struct build *build, struct step_state *state, GError **error);
