/* extra.pkgtool.wheels: a glob, a list of them, or a map from an output's name to either. */
#pragma once

#include "recipe/output/output.h"

/* A bad value is ERR_INVALID at its place in the recipe. */
bool wheel_patterns_check(const struct output *output, GError **error);

/*
 * A string list of the globs for the output's work directory. A staging output delivers nothing,
 * so it has none: those that a map gives it count for each output that inherits its work.
 */
GPtrArray *wheel_patterns_of(const struct output *output);

/* Warns of a name in a map that none of these struct outputs has, as its wheels would be missed. */
void wheel_patterns_warn(const GPtrArray *outputs);
