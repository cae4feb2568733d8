/* The options, and the closing table, that the commands which build share. */
#pragma once

#include "channel/set.h"
#include "cli/frame/command.h"
#include "steps/project.h"

/* What to render: recipes, VERSIONS, variants, platform and build number. */
extern const struct option_spec recipe_options[];

/* What surrounds a script: channels, variables, build root and compiler cache. */
extern const struct option_spec step_options[];

/* A whole build: which outputs, tests, caches, checks and where to. */
extern const struct option_spec whole_build_options[];

/* --match, and where to look it up. */
extern const struct option_spec match_options[];

/* Reads whichever of these, and of cli/commands/run_options.h, the command has. It borrows from
 * `args`. */
bool build_options_read(const struct args *args, struct build_options *options, GError **error);

/* The packages with their sizes, commits and variants, and what is missing. */
void print_set(const struct set *set, const struct project *project);
