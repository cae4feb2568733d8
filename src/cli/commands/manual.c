#include "cli/commands/all.h"
#include "cli/frame/help.h"

static int run(const struct args *args, GError **error)
{
	return manual_write(args->all_commands, args_operand(args, 0), error) ? EXIT_DONE
									      : COMMAND_ERROR;
}

const struct command cmd_manual = {
	.name = "manual",
	.operands = "DIR",
	.summary = "Write the man pages",
	.description = "Writes pkgtool.1 and one page for each command into DIR.",
	.examples = "pkgtool manual ~/.local/share/man/man1",
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
