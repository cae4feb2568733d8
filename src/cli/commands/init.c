#include "base/report.h"
#include "cli/commands/all.h"
#include "cli/frame/print.h"
#include "upstream/pins/starter.h"

static int run(const struct args *args, GError **error)
{
	bool dry_run = args_has(args, "dry-run");
	g_autoptr(GPtrArray) written = starter_write(".", args_operand(args, 0), dry_run, error);

	if (!written)
		return COMMAND_ERROR;
	if (args_has(args, "json")) {
		print_json_new(json_pack("{so}", "files", json_from_strings(written)));
		return EXIT_DONE;
	}
	for (unsigned i = 0; i < written->len; i++)
		print_line("%s %s", dry_run ? "would write" : "wrote", (char *)written->pdata[i]);
	if (!dry_run)
		report_info(
			"Next: `pkgtool nightly` builds and publishes to ./channel. Then put your "
			"own commands in the two build scripts.");
	return EXIT_DONE;
}

static const struct option_spec options[] = { OPTION_DRY_RUN, OPTION_JSON, { 0 } };

const struct command cmd_init = {
	.name = "init",
	.operands = "[URL]",
	.summary = "Write a working VERSIONS and a two-output recipe",
	.description = "Starts a project in the working directory: a VERSIONS that pins the "
		       "default branch of "
		       "the git repository at URL, and a recipe with a runtime and an optional "
		       "profiler. It "
		       "builds as it stands; the two build scripts are yours to fill in.\n\n"
		       "Without a URL, a small repository to practise on is created in ./upstream. "
		       "No file is "
		       "ever overwritten.",
	.examples = "pkgtool init\n"
		    "pkgtool init https://example.org/team/runtime.git",
	.options = { options },
	.max_operands = 1,
	.run = run,
};
