/*
 * From a step's inputs to its cache entry. The first key covers what is known beforehand, and leads
 * to the names of the late inputs of earlier runs. A result lies under a second key, which adds the
 * late inputs of its own run. So it is reached only by a run that agrees on all that its script
 * used.
 */
#pragma once

#include "steps/state.h"

/*
 * Sets the step's record, key and late inputs. After a miss it has its first key, and the late
 * inputs that were looked at. A miss is no failure; a result that the output directory cannot take
 * is.
 */
bool step_look_up(const struct build *build, struct step_state *state,
		  const struct text_map *inputs, GError **error);

/* After the script: takes the second key, from the late inputs of this run. */
void step_complete_key(const struct build *build, struct step_state *state,
		       const struct text_map *late);

/* What is built from files that the key does not describe goes under one that no run asks for. */
void step_disown_key(struct step_state *state);

/* Notes why the step has to run, and says so under --explain. */
void step_explain_miss(const struct build *build, struct step_state *state,
		       const struct text_map *inputs);

/* For the next run's explanation. */
void step_remember_inputs(const struct build *build, const struct step_state *state,
			  const struct text_map *inputs);
