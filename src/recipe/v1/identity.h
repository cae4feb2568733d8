/* An output's variant, hash and build string, equal to those that rattler-build gives it. */
#pragma once

#include "recipe/output/output.h"

#define IDENTITY_HASH_DIGITS 7

/*
 * Sets them from its recipe, its `used` keys and its staging output. `pinned` maps each sibling
 * that it pins exactly, as a variant key, to "VERSION BUILD".
 */
bool identity_assign(struct output *output, const json_t *pinned, GError **error);
