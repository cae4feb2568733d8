/* Each command is defined in the file of its name. */
#pragma once

#include "cli/command.h"

extern const struct command cmd_init __attribute__((weak));
extern const struct command cmd_pin __attribute__((weak));
extern const struct command cmd_build __attribute__((weak));
extern const struct command cmd_test __attribute__((weak));
extern const struct command cmd_debug __attribute__((weak));
extern const struct command cmd_rebuild __attribute__((weak));
extern const struct command cmd_plan __attribute__((weak));
extern const struct command cmd_nightly __attribute__((weak));
extern const struct command cmd_cache __attribute__((weak));
extern const struct command cmd_publish __attribute__((weak));
extern const struct command cmd_promote __attribute__((weak));
extern const struct command cmd_withdraw __attribute__((weak));
extern const struct command cmd_prune __attribute__((weak));
extern const struct command cmd_list __attribute__((weak));
extern const struct command cmd_index __attribute__((weak));
extern const struct command cmd_verify __attribute__((weak));
extern const struct command cmd_which_commit __attribute__((weak));
extern const struct command cmd_contains __attribute__((weak));
extern const struct command cmd_diff __attribute__((weak));
extern const struct command cmd_bisect __attribute__((weak));
extern const struct command cmd_doctor __attribute__((weak));
extern const struct command cmd_inspect __attribute__((weak));
extern const struct command cmd_guard __attribute__((weak));
extern const struct command cmd_measure __attribute__((weak));
extern const struct command cmd_metrics __attribute__((weak));
extern const struct command cmd_manual __attribute__((weak));
extern const struct command cmd_completions __attribute__((weak));
