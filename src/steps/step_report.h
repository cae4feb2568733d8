/* What is said about a step: to the user as it ends, and in the set. */
#pragma once

#include "steps/state.h"

void step_report_done(const struct step_state *state);

/* Names the step, and adds the command that runs it again alone. */
void step_report_failed(const struct build *build, struct step_state *state, const GError *error);

/* Once the scheduler has ended: fails a step whose package a check of the whole set refuses. */
void step_reject(const struct build *build, struct step_state *state, const GError *error);

/* `need` is the step that it could not do without, or NULL if the run stopped before it. */
void step_report_skipped(struct step_state *state, const struct step_state *need);

/* Its entry in the set's "steps". */
json_t *step_report_json(const struct build *build, const struct step_state *state);
