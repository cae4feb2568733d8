/*
 * Finds the late inputs of one run of a script. The files that it opens are watched. Nothing shows
 * that it reads a variable, so one counts if any text that the script could run names it.
 */
#pragma once

#include "steps/state.h"
#include "steps/workspace.h"

typedef struct observation Observation;

/* Call it just before the script. `since` is the g_get_real_time before the workspace was filled.
 */
struct observation *observation_begin(const struct build *build, const struct step_state *state,
				      const struct workspace *workspace, int64_t since);

/*
 * The late inputs by name. Sets *changed, with a warning, if one was edited during the run, so that
 * its value may not be the one that the script had.
 */
struct text_map *observation_end(struct observation *observation, bool *changed);

void observation_free(struct observation *observation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Observation, observation_free)
