/*
 * From a step's inputs to its cache entry. The first key covers what is known beforehand. An entry
 * is either a result or a list of late inputs, whose values then give the next key. So a result is
 * reached only by a run that agrees on all that its script used, and no entry is ever rewritten.
 */
#pragma once

#include "steps/state.h"

/*
 * Sets the step's record if there is one, and its key and late inputs as far as the cache led. A
 * miss is no failure; a result that the output directory cannot take is.
 */
bool step_look_up(const struct build *build, struct step_state *state,
		  const struct text_map *inputs, GError **error);

/* After the script: extends the key by the late inputs that the lookup did not meet. */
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
