/* Where a build ran, for its set. None of it enters a package. */
#pragma once

#include "steps/build.h"

/* {"url", "commit", "dirty"} of the repository that holds the recipes, or NULL. */
json_t *run_context_repository(const struct build *build);

/* {"engine", "id", "url"} of the CI run, or NULL. */
json_t *run_context_ci(void);
