/* The secrets that belong to an output. */
#pragma once

#include "base/secret_set.h"
#include "recipe/output/output.h"

/*
 * Adds the credentials of its sources and its variant, and the values of the `secrets` of its
 * script and its tests. Its name, version and build string are spared.
 */
void output_add_secrets(const struct output *output, struct secret_set *set);
