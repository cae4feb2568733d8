/* Running a plan from start to end. */
#pragma once

#include "channel/set.h"
#include "steps/state.h"

/*
 * Plans, resolves sources and finds every fault that can be found before a script runs. `options`
 * are the project's, or a narrowed copy of them, and outlive the build.
 */
struct build *build_open(struct project *project, const struct build_options *options,
			 GError **error);
void build_close(struct build *build);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Build, build_close)

/*
 * Runs the steps, moves the packages that passed into the output directory, and writes the set
 * there. Failed steps are reported as they happen and still give a set: see build_exit_code.
 */
struct set *build_run(struct build *build, GError **error);

/* After a run: 0, 1, or 3 if only optional outputs failed. */
int build_exit_code(const struct build *build);
