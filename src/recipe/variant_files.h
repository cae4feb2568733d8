/* What a recipe's variant files say, before pins and --variant have their turn. */
#pragma once

#include "recipe/output/render_options.h"

/* The keys that they give values, normalised, as a string list. */
GPtrArray *variant_files_keys(const struct render_options *options, const char *recipe_dir,
			      GError **error);
