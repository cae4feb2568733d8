/* The shell text that turns a script's bare variables into its activated environment. */
#pragma once

#include "env/variables.h"

/*
 * Sets the script's own `env`, activates the prefix and then the build prefix, and last applies
 * `extra_env`, which may be NULL.
 */
char *activation_text(const struct script *script, const struct script_folders *folders,
		      const char *const *extra_env, GError **error);
