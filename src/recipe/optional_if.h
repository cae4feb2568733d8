/* extra.pkgtool.optional_if: the variants that may fail. It is written like build.skip. */
#pragma once

#include "recipe/output/output.h"

/*
 * Whether one of the output's conditions holds. One that names a key which the output does not use
 * is false, and adds no key to its variant. A faulty one is ERR_INVALID at its place.
 */
bool optional_if_evaluate(const struct output *output, bool *holds, GError **error);

/* Warns of each condition that is false only because no output has all the names in it. */
void optional_if_warn_of_unknown_names(const GPtrArray *outputs);
