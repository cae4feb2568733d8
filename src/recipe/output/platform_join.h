/* One list of outputs for several platforms, in which each noarch package is there once. */
#pragma once

#include "recipe/output/output.h"

/*
 * Moves the linked outputs of one more platform to the end of `outputs`, and frees the list `more`.
 * A noarch package that is there already takes the place of its twin, and gains its platform.
 */
void outputs_join_platform(GPtrArray *outputs, GPtrArray *more, GHashTable *warned);

/* The platform whose CI jobs deliver the output. It is the same on every machine. */
static inline const char *output_home_platform(const struct output *output)
{
	return output->platforms->pdata[0];
}
