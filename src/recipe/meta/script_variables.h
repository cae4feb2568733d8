/* The variables that conda-build gives a script, as members of a rendered `script`. */
#pragma once

#include "recipe/meta/sections.h"

/* An object with what a build and a test share: `script_env`, and what is inherited or assumed. */
json_t *script_variables_common(const struct meta_output *output, GError **error);

/* The same with those of a build. */
json_t *script_variables_of_build(const struct meta_output *output, GError **error);
