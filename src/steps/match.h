/* `build --match`: building a package to go beside one that was built elsewhere. */
#pragma once

#include "recipe/output/output.h"
#include "steps/options.h"
#include "upstream/pins/versions_file.h"

/*
 * Sets the pins, in memory, to the commits and the version of the build that options->match names.
 * *channel is one more place for tests to get that build from, or NULL.
 */
bool match_set_pins(struct versions_file *versions, const struct build_options *options,
		    char **channel, GError **error);

/* Drops the build string from each of `depends` that pins one of the output's siblings exactly. */
void match_loosen_pins(const struct output *output, GPtrArray *depends);
