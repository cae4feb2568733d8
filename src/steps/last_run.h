/* What a step was given and what it used when it last ran here: for --explain and the scheduler. */
#pragma once

#include "steps/build.h"

#define LAST_RUN_AREA "last-runs"

/* {"inputs", "peak_resident_bytes"}, or NULL. */
json_t *last_run_read(const struct step_state *state);

/* A peak of 0 keeps the last one. It is only a hint, so a failure to write it is ignored. */
void last_run_write(const struct step_state *state, json_t *inputs, json_int_t peak_resident_bytes);

/* Why a step with these inputs is not cached: "patch fix.patch changed". */
char *last_run_explain(const struct step_state *state, json_t *inputs);
