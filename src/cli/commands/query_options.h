/* The options of the commands that look packages up. */
#pragma once

#include "cli/frame/command.h"
#include "query/query.h"

/* -c, --label, --versions, --history, --upstream and --repo */
extern const struct option_spec query_option_specs[];

/* -p and --evidence */
extern const struct option_spec evidence_options[];

/* Reads both groups and --ledger. The strings belong to `args`. */
struct query_options query_options_from_args(const struct args *args);

/* The operands from `first` on as one WHAT, so that `legate 24.6` needs no quotes; or NULL. */
char *what_from_operands(const struct args *args, unsigned first);
