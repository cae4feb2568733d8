#include "cli/commands.h"

const struct command *const *commands_all(void)
{
	static const struct command *const table[] = {
		&cmd_init,    &cmd_pin,          &cmd_build,    &cmd_test,    &cmd_debug,
		&cmd_rebuild, &cmd_plan,         &cmd_nightly,  &cmd_cache,   &cmd_publish,
		&cmd_promote, &cmd_withdraw,     &cmd_prune,    &cmd_list,    &cmd_index,
		&cmd_verify,  &cmd_which_commit, &cmd_contains, &cmd_diff,    &cmd_bisect,
		&cmd_doctor,  &cmd_inspect,      &cmd_guard,    &cmd_measure, &cmd_metrics,
		&cmd_manual,  &cmd_completions,  NULL,
	};

	return table;
}
