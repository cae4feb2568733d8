/* From recipe files to the outputs to build. Pure: it reads files and environment variables. */
#pragma once

#include "base/json.h"
#include "recipe/output/render_options.h"
#include "recipe/recipe_files.h"

/*
 * Every output of every recipe, once per variant, staging outputs included and skipped ones left
 * out, in dependency order. The array owns its struct output elements. Fails with ERR_INVALID.
 */
GPtrArray *recipe_render(const struct render_options *options, GError **error);

/* What --render-only prints: an array with one element per output that is not a staging one. */
json_t *recipe_render_json(const GPtrArray *outputs);
