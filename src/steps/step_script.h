/* A step's script: setting its workspace up, and running it there. */
#pragma once

#include "steps/build.h"
#include "steps/workspace.h"

/* The files of a cache entry, beside a package. */
#define KEPT_LOG "script.log"
#define KEPT_HOST_RECORDS "host-records.tar.zst" /* the host prefix's conda-meta */
#define KEPT_LICENSES "licenses.tar.zst"
#define KEPT_STAGED_FILES "staged-files.tar.zst"
#define KEPT_STAGED_WORK "staged-work.tar.zst"

bool step_resolve_dependencies(const struct build *build, struct step_state *state, GError **error);

/*
 * Installs the environments, the stage's files and the sources. Returns the payload_snapshot of
 * the prefix before the stage's files came.
 */
GHashTable *step_fill_workspace(const struct build *build, const struct step_state *state,
				const struct workspace *workspace, GError **error);

/* Runs the script, if there is one, into the step's log, and adds its figures to the report. */
bool step_run_script(const struct build *build, struct step_state *state,
		     const struct workspace *workspace, GError **error);

/* Runs the script, or a shell in its place, on our own terminal. */
struct run_result *step_enter(const struct build *build, const struct step_state *state,
			      const struct workspace *workspace, enum launch_mode mode,
			      GError **error);
