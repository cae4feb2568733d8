/* The files that pkgtool itself takes for a step: other inputs cover them for that step alone. */
#pragma once

#include "steps/options.h"

/*
 * A set of resolved paths: the recipes, variant files, scripts for building, testing and linking,
 * and patches of these struct outputs.
 */
GHashTable *recipe_roles(const GPtrArray *outputs, const struct build_options *options);
