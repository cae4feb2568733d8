#include "cli/commands/ending_options.h"

#include "base/str.h"
#include "release/summary.h"

const char *summary_path_from_args(const struct args *args)
{
	const char *path = args_text(args, "summary") ?: g_getenv("PKGTOOL_SUMMARY");

	return str_empty(path) ? NULL : path;
}

void ending_tell(const struct args *args, const struct ending *ending, bool is_traced)
{
	if (args_has(args, "dry-run"))
		return;
	if (summary_path_from_args(args))
		summary_append(summary_path_from_args(args), ending);
	if (is_traced)
		ending_leave_trace(ending);
}

int ending_tell_failure(const struct args *args, const struct night *night, const GError *error)
{
	g_auto(Ending) ending = night ? night_ending(night, error)
				      : (struct ending){ .error = error, .faults = faults_new() };

	ending_tell(args, &ending, !args_has(args, "no-trace"));
	return COMMAND_ERROR;
}
