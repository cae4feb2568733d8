/* The front end for conda-build's meta.yaml. docs/meta-yaml.md describes its rules. */
#pragma once

#include "recipe/output/rendering.h"

/* Adds the outputs of one recipe to `outputs`, each once, and still without edges. */
bool meta_render(struct rendering *rendering, const char *file, GPtrArray *outputs, GError **error);
