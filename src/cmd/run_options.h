/* The options of every command that supervises a child. */
#pragma once

#include "cli/command.h"
#include "proc/supervise.h"

/* --launcher, --memory-limit and --timeout */
extern const struct option_spec run_options[];

/* --stages, for commands that keep metrics */
extern const struct option_spec stage_options[];

/* Reads both groups and checks the launcher's quoting. The settings borrow from `args`. */
bool run_options_read(const struct args *args, struct run_settings *settings, GError **error);
