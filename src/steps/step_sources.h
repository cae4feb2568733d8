/* A step's sources in its work directory, and the check that they are what it records. */
#pragma once

#include "steps/state.h"
#include "steps/workspace.h"

/* Once it has its sources: sets its provenance. Fails if they disagree with the run's pins. */
bool step_record_sources(const struct build *build, struct step_state *state, GError **error);

/* GIT_FULL_HASH and its like for its script, from its own sources or its staging output's. */
struct text_map *step_git_variables(const struct step_state *state);

/* Where a patch's or licence's path may start. All are borrowed. */
struct late_folders step_late_folders(const struct step_state *state,
				      const struct workspace *workspace);

/* A patch may lie in a prefix, so those are installed first. */
bool step_place_sources(const struct step_state *state, const struct workspace *workspace,
			GError **error);

/*
 * Call it after the script. Fails if the step had other commits than it records. Sets *changed if
 * a path source was not as its digest says, so that the result must not be reused.
 */
bool step_confirm_sources(const struct build *build, const struct step_state *state,
			  const struct workspace *workspace, bool *changed, GError **error);
