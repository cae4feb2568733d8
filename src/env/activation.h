/* The shell text that turns a script's bare variables into its activated environment. */
#pragma once

#include "env/launch.h"

/*
 * Sets the script's own `env`, activates the prefix and then the build prefix, and last applies
 * options->extra_env.
 */
char *activation_text(const struct script *script, const struct launch_options *options,
		      GError **error);
