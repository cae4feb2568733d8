/* Checks that look at several finished steps together. */
#pragma once

#include "steps/build.h"

/* Warns about each staged file that no output claims. Under --strict, that fails the stage. */
void set_check_staged_files(struct build *build);
