/* The output directory: a channel of the packages that passed, with the set, logs and metrics. */
#pragma once

#include "channel/set.h"
#include "steps/state.h"

/* Where a build ran, for its set. None of it enters a package. */

/* {"url", "commit", "dirty"} of the repository that holds the recipes, or NULL. */
json_t *run_context_repository(const struct build *build);

/* {"engine", "id", "url"} of the CI run, or NULL. */
json_t *run_context_ci(void);

/* Locks it, and removes the last run's set, logs and metrics. Its packages stay. */
bool output_dir_begin(struct build *build, GError **error);

/*
 * Lets solves take packages from `folder`, which outlives the build, if it has any that this run
 * does not build. So recipes that are built one run after another find each other.
 */
bool output_dir_offer_packages(struct build *build, const char *folder, GError **error);

/* Lists the packages that passed, and writes the set. */
struct set *output_dir_finish(struct build *build, const char *input_digest, GError **error);
