#include "cli/commands/run_options.h"

#include <signal.h>

const struct option_spec run_options[] = {
	{ "launcher", 0, OPTION_TEXT, "WORDS",
	  "Start every script and command through this (default: $PKGTOOL_LAUNCHER)" },
	{ "memory-limit", 0, OPTION_SIZE, "SIZE",
	  "End a script or command whose processes together need more memory" },
	{ "timeout", 0, OPTION_DURATION, "TIME", "End a script or command that runs longer" },
	{ 0 },
};

const struct option_spec stage_options[] = {
	{ "stages", 0, OPTION_FLAG, NULL,
	  "Measure only between the START and STOP lines written to $PKGTOOL_STAGE_FIFO" },
	{ 0 },
};

bool run_options_read(const struct args *args, struct run_settings *settings, GError **error)
{
	*settings = (struct run_settings){
		.launcher = args_text(args, "launcher"),
		.memory_limit = args_size(args, "memory-limit", 0),
		.timeout_s = args_seconds(args, "timeout", 0),
		.stages = args_has(args, "stages"),
	};
	g_autoptr(GPtrArray) words = launcher_words(settings, error);

	return words != NULL;
}

int run_pass_on(const struct run_result *result, const char *program, GError **error)
{
	bool own_choice = result->outcome == RUN_EXITED && result->status != 128 + SIGKILL;

	if ((!own_choice && result->signal != SIGPIPE) || result->oom != OOM_NO)
		run_check(result, program, error);
	return result->status;
}
