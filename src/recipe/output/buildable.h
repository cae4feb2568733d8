/* What is valid in a recipe, but is not built by pkgtool. */
#pragma once

#include "recipe/output/output.h"

/* Refuses it by name, with the way forward. `platform` is that of the machine that builds. */
bool output_check_buildable(const struct output *output, const char *platform, GError **error);
