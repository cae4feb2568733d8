/* Running a step's script in a workspace that is filled. */
#pragma once

#include "env/launch.h"
#include "steps/state.h"
#include "steps/workspace.h"

/* Runs the script, if there is one, into the step's log, and adds its figures to the report. */
bool step_run_script(const struct build *build, struct step_state *state,
		     const struct workspace *workspace, GError **error);

/* Runs the script, or a shell in its place, on our own terminal, with `env` for --env. */
struct run_result *step_enter(const struct build *build, const struct step_state *state,
			      const struct workspace *workspace, enum launch_mode mode,
			      const char *const *env, GError **error);
