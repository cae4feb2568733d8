/* `build --match`: building a package to go beside one that was built elsewhere. */
#pragma once

#include "build/options.h"
#include "pins/versions_file.h"
#include "recipe/output.h"

/*
 * Sets the pins, in memory, to the commits and the version of the build that options->match names.
 * *channel is one more place for tests to get that build from, or NULL.
 */
bool match_set_pins(struct versions_file *versions, const struct build_options *options,
		    char **channel, GError **error);

/* Drops the build string from each of `depends` that pins one of the output's siblings exactly. */
void match_loosen_pins(const struct output *output, GPtrArray *depends);
