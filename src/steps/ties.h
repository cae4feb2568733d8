/* Which of a run's packages are tied to which commits. */
#pragma once

#include "steps/state.h"

/* Warns about an optional output that shares a pin with a sibling, when nothing ties the two. */
bool ties_check(struct build *build, GError **error);

/* Writes the tie packages, and gives each step its own. */
bool ties_write(struct build *build, GError **error);

/* Writes into `folder` the ties that `record` depends on, and returns a list of struct env_package.
 * A tie follows from its name and commit, so a package can be tested without its channel's copy. */
GPtrArray *ties_write_for(const struct package_record *record, const char *folder, GError **error);
