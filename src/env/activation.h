/* The shell text that activates a script's environments. */
#pragma once

#include "env/variables.h"

/*
 * Sets the script's own `env`, activates the prefix and then the build prefix, and last applies
 * `extra_env`, which may be NULL. It leaves `set -e` as the packages' scripts did. If one of those
 * ends the shell, the file `fault_path` says so. `variables` gives markers their values.
 */
char *activation_text(const struct script *script, const struct text_map *variables,
		      const struct script_folders *folders, const char *const *extra_env,
		      const char *fault_path, GError **error);
