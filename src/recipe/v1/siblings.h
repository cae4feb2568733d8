/*
 * The second phase of rendering: a draft becomes one output for each variant of its staging
 * output, and of the siblings that it pins exactly, that agrees with its own choices.
 */
#pragma once

#include "recipe/output/rendering.h"

/* Adds the outputs of one recipe's drafts to `outputs`, each once, and still without edges. */
bool siblings_resolve(struct rendering *rendering, const GPtrArray *drafts, GPtrArray *outputs,
		      GError **error);
