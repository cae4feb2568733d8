/* Which of a run's packages are tied to which commits. */
#pragma once

#include "steps/build.h"

/* Warns about an optional output that shares a pin with a sibling, when nothing ties the two. */
bool ties_check(struct build *build, GError **error);

/* Writes the tie packages, and gives each step its own. */
bool ties_write(struct build *build, GError **error);
