/* The options that the commands which work on a channel share. */
#pragma once

#include "channel/publish.h"
#include "cli/command.h"

/* --ledger */
extern const struct option_spec ledger_options[];

/* --series, --sign-key, --index-timeout and the gates' overrides */
extern const struct option_spec publish_option_specs[];

/*
 * Reads publish_option_specs and --dry-run, which the command declares itself. The strings belong
 * to `args`. The label is left for the caller.
 */
struct publish_options publish_options_from_args(const struct args *args);
