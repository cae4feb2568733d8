/* The options of every command that supervises a child. */
#pragma once

#include "cli/frame/command.h"
#include "run/supervisor/supervise.h"

/* --launcher, --memory-limit and --timeout */
extern const struct option_spec run_options[];

/* --stages, for commands that keep metrics */
extern const struct option_spec stage_options[];

/* Reads both groups and checks the launcher's quoting. The settings borrow from `args`. */
bool run_options_read(const struct args *args, struct run_settings *settings, GError **error);

/*
 * The exit code of a command that passes on its child's. The error is set only if there is more to
 * say than the child's own status: it could not start, was killed, or ran out of time or memory.
 */
int run_pass_on(const struct run_result *result, const char *program, GError **error);
