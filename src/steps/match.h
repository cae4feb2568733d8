/* `build --match`: building a package to go beside one that was built elsewhere. */
#pragma once

#include "recipe/output/output.h"
#include "steps/options.h"
#include "upstream/source/source.h"

/*
 * Sets the pins, in memory, to the commits and the version of the build that options->match names.
 * *channel is one more place for tests to get that build from, or NULL. *answers are its
 * struct answers.
 */
bool match_set_pins(struct versions_file *versions, const struct build_options *options,
		    char **channel, GPtrArray **answers, GError **error);

/* The names of the listed patches that the matched build has and a pin's source lacks; or NULL. */
char *match_lost_patches(const struct versions_file *versions, const GPtrArray *answers,
			 const struct source *source);

/* Drops the build string from each of `depends` that pins one of the output's siblings exactly. */
void match_loosen_pins(const struct output *output, GPtrArray *depends);
