/* The variables that conda-build gives a script, as members of a rendered `script`. */
#pragma once

#include "recipe/meta/sections.h"

/* Each returns a new object with `script_env`, and with what is inherited or assumed. */
json_t *script_variables_of_build(const struct meta_output *output, GError **error);
json_t *script_variables_of_test(const struct meta_output *output, GError **error);
