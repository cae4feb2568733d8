/* Each command is defined in the file of its name. */
#pragma once

#include "cli/frame/command.h"

extern const struct command cmd_init;
extern const struct command cmd_pin;
extern const struct command cmd_build;
extern const struct command cmd_test;
extern const struct command cmd_debug;
extern const struct command cmd_rebuild;
extern const struct command cmd_plan;
extern const struct command cmd_nightly;
extern const struct command cmd_cache;
extern const struct command cmd_publish;
extern const struct command cmd_promote;
extern const struct command cmd_withdraw;
extern const struct command cmd_prune;
extern const struct command cmd_list;
extern const struct command cmd_index;
extern const struct command cmd_verify;
extern const struct command cmd_which_commit;
extern const struct command cmd_contains;
extern const struct command cmd_diff;
extern const struct command cmd_bisect;
extern const struct command cmd_doctor;
extern const struct command cmd_inspect;
extern const struct command cmd_guard;
extern const struct command cmd_measure;
extern const struct command cmd_metrics;
extern const struct command cmd_manual;
extern const struct command cmd_completions;
