/* An output as a package stores it, so that `rebuild` needs no rendering. */
#pragma once

#include "recipe/output/output.h"

/* All of an output but its edges, index, `staging` and local paths. It shares its values. */
json_t *output_save(const struct output *output);

/* The reverse, from untrusted JSON. The result has no edges, and its values have no locations. */
struct output *output_restore(const json_t *saved, const char *recipe_path,
			      const struct output *staging, GError **error);
