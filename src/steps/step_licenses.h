/*
 * A package's licences, with or without the work directory. A step keeps the files there that are
 * named like licences, so that a new `license_file` among them needs no script.
 */
#pragma once

#include "steps/build.h"

/* What the script's key needs to know of `license_file`; NULL if nothing. */
json_t *step_licenses_identity(const struct output *output);

/* Adds the licences to `members`, and keeps what step_licenses_restore needs with the result. */
bool step_licenses_collect(const struct step_state *state, const char *work_dir, GPtrArray *members,
			   GError **error);

/* The same members for a cached step. `scratch` is an empty folder that outlives them. */
bool step_licenses_restore(const struct step_state *state, const char *scratch, GPtrArray *members,
			   GError **error);
