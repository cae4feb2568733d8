/* What the commands that build, or that supervise a child, share: options and closing words. */
#pragma once

#include "channel/set.h"
#include "cli/frame/command.h"
#include "steps/options.h"
#include "steps/project.h"

/* Reads whichever options of steps/options.h the command has. It borrows from `args`. */
bool build_options_read(const struct args *args, struct build_options *options, GError **error);

/* Then sets what `nightly` and the jobs of `plan` do unasked, or for an open gate. */
void build_options_for_night(const struct args *args, struct build_options *options);

/* Reads run_options and stage_options alone. */
bool run_options_read(const struct args *args, struct run_settings *settings, GError **error);

/* The packages with their sizes, commits and variants, and what is missing. */
void print_set(const struct set *set, const struct project *project);

/*
 * The exit code of a command that passes on its child's. The error is set only if there is more to
 * say than the child's own status: it could not start, was killed, or ran out of time or memory.
 */
int run_pass_on(const struct run_result *result, const char *program, GError **error);
