/* A step's tests. A pass is remembered for as long as the tests and their environments stay. */
#pragma once

#include "steps/state.h"

/* The step's test needs must be built. */
bool step_test(const struct build *build, struct step_state *state, bool guard_held,
	       GError **error);

/* Gives one of a finished step's artifacts, in the set, the result of the step's tests. */
void step_enter_tests(const struct build *build, const struct step_state *state,
		      struct set_package *package);

/* True if the step has tests of any kind that this build does not run. */
bool step_leaves_tests_unrun(const struct build *build, const struct step_state *state);

/* Sets setup.test_obstacle. It fails if the emulator that its tests need is not installed. */
bool step_tests_find_obstacle(const struct build *build, struct step_state *state, GError **error);

/* Says why its tests are not run, if there is an obstacle. */
void step_tests_report_obstacle(const struct build *build, const struct step_state *state);
