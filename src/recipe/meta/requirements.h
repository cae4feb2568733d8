/* The requirements and run exports of a meta.yaml's output, in the rendered shape. */
#pragma once

#include "recipe/meta/sections.h"

/* A list, or one value, as a new array of match specs and pins. */
json_t *translate_specs(const struct meta_output *output, const json_t *value, GError **error);

/* Fills the `requirements` of `rendered`. */
bool translate_requirements(const struct meta_output *output, json_t *rendered, GError **error);

/* The name of the package that an item of such an array asks for. */
char *meta_spec_name(const json_t *item);

/* Whether the translated host or run requirements name an output of the same recipe. */
bool meta_requires_sibling(const struct meta_output *output, const json_t *requirements);
