#include "query/bisect.h"
#include "cli/commands/all.h"
#include "cli/commands/build_options.h"
#include "cli/commands/channel_options.h"
#include "cli/commands/query_options.h"
#include "cli/frame/print.h"
#include "query/diff.h"

static void print_nightly(const char *start, const json_t *nightly)
{
	const char *set = json_get_text(nightly, "set");

	if (set)
		print_line("%s%s (set %s, %s)", start, json_get_text(nightly, "version"), set,
			   json_get_text(nightly, "state"));
	else
		print_line("%s%s", start, json_get_text(nightly, "version"));
}

static void print_result(const json_t *result)
{
	const json_t *skipped = json_object_get(result, "skipped");
	g_autofree char *commits = diff_render_upstreams(json_object_get(result, "upstreams"));
	const json_t *nightly;
	size_t i;

	if (json_array_size(skipped))
		print_line("some nightlies could not be tried, so the first bad one is any of:");
	json_array_foreach(skipped, i, nightly)
		print_nightly("  ", nightly);
	print_nightly(json_array_size(skipped) ? "  " : "first bad nightly: ",
		      json_object_get(result, "first_bad"));
	print_nightly("last good nightly: ", json_object_get(result, "last_good"));
	if (*commits)
		print_line("%s", commits);
}

static int run(const struct args *args, GError **error)
{
	struct query_options options = query_options_from_args(args);
	struct bisect_request request = {
		.good = args_operand(args, 0),
		.bad = args_operand(args, 1),
		.channels = options.channels,
		.series = args_text(args, "series"),
		.trial = { (const char *const *)args->program->pdata, args_list(args, "with"),
			   args_text(args, "logs") },
	};
	const char *first_channel[] = { options.channels[0], NULL };

	if (!args->program->len)
		return usage_error(args, error, "give the command to run after --");
	if (!run_options_read(args, &request.trial.settings, error))
		return COMMAND_ERROR;
	options.channels = first_channel;
	g_autoptr(Query) query = query_new(&options, error);

	if (!query)
		return COMMAND_ERROR;
	if (!first_channel[0]) {
		first_channel[0] = query_own_channel(query);
		request.channels = first_channel;
	}
	if (!first_channel[0])
		return usage_error(args, error, "name the channel of the nightlies with -c");
	g_autoptr(json_t) result = bisect_run(query, &request, error);

	if (!result)
		return COMMAND_ERROR;
	if (args_has(args, "json"))
		print_json(result);
	else
		print_result(result);
	return json_array_size(json_object_get(result, "skipped")) ? EXIT_NO_ANSWER : EXIT_DONE;
}

static const struct option_spec options[] = {
	{ "with", 0, OPTION_LIST, "SPEC", "Install this too, which can also choose a variant" },
	{ "series", 0, OPTION_TEXT, "NAME", "Consider only the sets of this series" },
	{ "logs", 0, OPTION_TEXT, "DIR", "Keep the command's output for each nightly here" },
	OPTION_JSON,
	{ 0 },
};

const struct command cmd_bisect = {
	.name = "bisect",
	.operands = "GOOD BAD [-c CHANNEL] -- CMD...",
	.summary = "Find the first nightly in which a command fails",
	.description =
		"Installs nightlies into scratch environments and runs CMD in each, compiling "
		"nothing. "
		"GOOD and BAD are versions, NAME-VERSION, set ids or `latest`. The first -c holds "
		"the "
		"nightlies, and any others their dependencies; the default is the [nightly] "
		"channel of VERSIONS.\n\n"
		"As for `git bisect run`, status 0 is good, 125 skips the nightly, 1 to 127 is "
		"bad, and "
		"anything higher stops the search. A command that cannot start is never counted as "
		"bad. If skipped nightlies leave several candidates, the exit status is 4.",
	.examples = "pkgtool bisect demo-1.0.dev3 latest -c ./channel -- ./check.sh\n"
		    "pkgtool bisect 1.0.dev3 1.0.dev40 -c ./channel --with python=3.12 -- python "
		    "check.py",
	.options = { options, query_option_specs, ledger_options, run_options },
	.min_operands = 2,
	.max_operands = 2,
	.takes_program = true,
	.run = run,
};
