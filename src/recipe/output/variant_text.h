/* Variants as people read and type them. `outputs` is a whole render. */
#pragma once

#include "recipe/output/output.h"

/* "device=gpu python=3.12": what sets an output apart from the others of its name, or "". */
char *variant_describe(const GPtrArray *outputs, const struct output *output);

/* Warns of each --variant KEY=VALUE whose key no output reads, but is close to one that is read. */
void variant_warn_mistyped(const GPtrArray *outputs, const char *const *overrides);
