/* The output directory: a channel of the packages that passed, with the set, logs and metrics. */
#pragma once

#include "channel/set.h"
#include "steps/input_digest.h"
#include "steps/state.h"

/* Locks it, and removes the last run's set, logs and metrics. Its packages stay. */
bool output_dir_begin(struct build *build, GError **error);

/*
 * Lets solves take packages from `folder`, which outlives the build, if it has any that this run
 * does not build. So recipes that are built one run after another find each other.
 */
bool output_dir_offer_packages(struct build *build, const char *folder, GError **error);

/* Lists the packages that passed, and writes the set. */
struct set *output_dir_finish(struct build *build, const struct input_digests *digests,
			      GError **error);
