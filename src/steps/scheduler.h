/* Runs a build's steps in dependency order, several at once if they fit in -j and in memory. */
#pragma once

#include "steps/state.h"

/*
 * Leaves every step done, failed or skipped. Once a required step fails, nothing new starts. False
 * only for a fault that is no step's, such as the guard's lock.
 */
bool scheduler_run(struct build *build, GError **error);

/* Skips each finished step that depends on one that failed, or was skipped, after it was built. */
void scheduler_skip_dependents(struct build *build);
