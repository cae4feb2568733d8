/* YAML as conda-build types it. Numbers stay text, and of two equal keys the last one counts. */
#pragma once

#include "base/json_places.h"

/* For a recipe: null and YAML 1.1's booleans are typed. Values are noted where they were written.
 */
json_t *meta_yaml_typed(const struct text_file *file, struct json_places *places, GError **error);

/* For variants: every single value is a string. */
json_t *meta_yaml_texts(const struct text_file *file, struct json_places *places, GError **error);
