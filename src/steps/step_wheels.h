/* A step's wheels: from its work directory into its cache entry, and from there into the set. */
#pragma once

#include "steps/state.h"
#include "steps/workspace.h"

/* The wheels that are in the work directory now. Before the script, this gives `before`. */
struct text_map *step_survey_wheels(const struct step_state *state,
				    const struct workspace *workspace, GError **error);

/* Keeps a draft of each wheel that the output's globs match, and lists them in its record. */
bool step_keep_wheels(struct step_state *state, const struct workspace *workspace,
		      const struct text_map *before, GError **error);

/* The same for a staging output, which only lists those that its script wrote. */
bool step_note_wheels_for_heirs(struct step_state *state, const struct workspace *workspace,
				const struct text_map *before, GError **error);

/* True if its record lists any. */
bool step_has_wheels(const struct step_state *state);

/* Makes the wheels from the drafts of a fresh or cached result, and adds them to its artifacts. */
bool step_finish_wheels(const struct build *build, struct step_state *state, GError **error);

/* What one of its artifacts records of its sources; borrowed. */
const struct provenance *step_artifact_provenance(const struct step_state *state,
						  const struct env_package *artifact);

/* Fails each step that has other bytes than an earlier one under a wheel's name. */
void set_check_wheel_names(struct build *build);
