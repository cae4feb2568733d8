/* A step's package: written from what its script installed, or from its cache entry. */
#pragma once

#include "steps/state.h"
#include "steps/workspace.h"

/* What the script's key needs to know of `license_file`; NULL if nothing. */
json_t *step_licenses_identity(const struct output *output);

/* A string list with NAME=value for its secrets, and its stage's, whose files it may package. */
GPtrArray *step_secret_assignments(const struct step_state *state);

/* Saves what a staging output's script installed, and its work folder, and sets its record. */
bool step_keep_staged(struct step_state *state, const struct workspace *workspace,
		      GHashTable *snapshot, GError **error);

/* Packages what the script installed into state->result.kept, and sets its record. */
bool step_package_fresh(const struct build *build, struct step_state *state,
			const struct workspace *workspace, GHashTable *snapshot, GError **error);

/* Takes the cached package, or packages its payload again if only its metadata has changed. */
bool step_package_cached(const struct build *build, struct step_state *state, GError **error);

/* The payload of the package in the step's cache entry; borrowed. */
const struct payload *step_payload(const struct build *build, struct step_state *state,
				   GError **error);
