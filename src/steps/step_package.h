/*
 * A step's package, in state->package. Its cache entry's value is {"key" (of the metadata), "file",
 * "record", "payload_sha256", "installed_sha256", "left_out"}.
 */
#pragma once

#include "steps/build.h"
#include "steps/workspace.h"

/* Packages what the script installed into state->kept, and sets state->result. */
bool step_package_fresh(const struct build *build, struct step_state *state,
			const struct workspace *workspace, GHashTable *snapshot, GError **error);

/* Takes the cached package, or packages its payload again if only its metadata has changed. */
bool step_package_cached(const struct build *build, struct step_state *state, GError **error);

/* The payload of the package in the step's cache entry; borrowed. */
const struct payload *step_payload(const struct build *build, struct step_state *state,
				   GError **error);
