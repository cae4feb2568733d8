/* Entering one step: its workspace, environments and sources, exactly as a build makes them. */
#pragma once

#include "env/launch.h"
#include "steps/project.h"

/*
 * Builds what the step needs, or takes it from the cache, and then runs its script or a shell on
 * our terminal. The workspace is left for inspection. `env` (NAME=value) replaces the options' own
 * for this step alone. Returns how the script or shell ended.
 */
struct run_result *debug_step(struct project *project, const char *word, enum launch_mode mode,
			      const char *const *env, GError **error);
