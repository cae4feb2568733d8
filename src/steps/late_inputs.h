/*
 * The inputs that count only for a step that turns out to use them. The cache remembers their
 * names under the step's first key, and their values lead from there to its result.
 */
#pragma once

#include "steps/state.h"

#define INPUT_BUILD_NUMBER "the build number or string"
#define INPUT_HASH "the variant's hash"
#define INPUT_TIMESTAMP "the timestamp"
#define INPUT_SIBLINGS "a sibling's provenance"

/* Those four, which are not in the project. It ends with NULL. */
extern const char *const late_variables[];

/* A name follows: one of struct project_env's `late`. */
#define INPUT_VARIABLE "variable "

/* Those that are in the project. A path follows the last four, as seen from the recipe's folder. */
#define INPUT_PROJECT "a name, mode or link in the project"
#define INPUT_PROJECT_DETAILS "a size or mode in the project"
#define INPUT_WHOLE_PROJECT "a file in the project"
#define INPUT_FILE "file "
#define INPUT_RUNNER_FOLDER "folder " /* with what runners add, so it makes no night new */
#define INPUT_CHECKOUT "git checkout "
#define INPUT_INDEX "git index "

/* The value of a file that is not there. */
#define INPUT_ABSENT "absent"

/* The value now, or NULL for a name that is none of these. */
char *late_input_value(const struct build *build, const struct step_state *state, const char *name);

/* The same for those in the project, which need no step. */
char *project_input_value(const struct recipe_folder *folder, const char *name);
