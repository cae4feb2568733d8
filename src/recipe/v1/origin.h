/* Where the values of a rendered recipe were written. Outputs of one draft share it. */
#pragma once

#include "recipe/output/output.h"

struct output_origin *origin_new(struct location start);
struct output_origin *origin_ref(struct output_origin *origin);
void origin_unref(struct output_origin *origin);

void origin_note(struct output_origin *origin, json_t *value, struct location where);

/* Where the value was noted, or else `start`. A NULL origin gives a place in no file. */
struct location origin_find(const struct output_origin *origin, const json_t *value);
