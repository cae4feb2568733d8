/* What `nightly`, `plan` and `publish` do once a night has ended. */
#pragma once

#include "cli/frame/command.h"
#include "release/night.h"

#define OPTION_SUMMARY                                                                             \
	{                                                                                          \
		"summary", 0, OPTION_TEXT, "FILE",                                                 \
			"Append the night to this file as Markdown (default: $PKGTOOL_SUMMARY)"    \
	}
#define OPTION_NO_TRACE                                                                            \
	{                                                                                          \
		"no-trace", 0, OPTION_FLAG, NULL,                                                  \
			"Do not tell the ledger of a failed or quiet night"                        \
	}

/* NULL for none. */
const char *summary_path_from_args(const struct args *args);

/* Writes the summary that `args` ask for, and the trace if `is_traced`. A dry run gets neither. */
void ending_tell(const struct args *args, const struct ending *ending, bool is_traced);

/* The same for a night that failed before it built, or could not be opened and is NULL. Returns
 * COMMAND_ERROR. */
int ending_tell_failure(const struct args *args, const struct night *night, const GError *error);
