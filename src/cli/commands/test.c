#include "base/str.h"
#include "cli/commands/all.h"
#include "cli/commands/build_options.h"
#include "cli/commands/peer_options.h"
#include "cli/frame/print.h"
#include "steps/later_tests.h"

static json_t *report_to_json(const struct test_report *report)
{
	json_t *json = json_pack("{so sb ss sO}", "path", json_text(report->path), "passed",
				 !report->error && report->outcome != TESTS_NOT_RUN, "outcome",
				 test_outcome_name(report->outcome), "tests", report->runs);

	json_set_text(json, "name", report->record->name);
	json_set_text(json, "version", report->record->version);
	json_set_text(json, "build", report->record->build);
	json_set_text(json, "error", report->error ? report->error->message : NULL);
	return json;
}

static char *verdict(const struct test_report *report)
{
	const json_t *last = json_array_get(report->runs, json_array_size(report->runs) - 1);
	size_t passed = 0;

	for (size_t i = 0; i < json_array_size(report->runs); i++)
		passed += json_get_bool(json_array_get(report->runs, i), "passed");
	if (last && !json_get_bool(last, "passed"))
		return g_strdup_printf("%s failed", json_get_text(last, "test"));
	if (report->error)
		return g_strdup(report->lacks_contents ? "package_contents failed"
						       : "could not be tested");
	if (passed)
		return g_strdup_printf("%zu passed%s", passed,
				       report->outcome == TESTS_FLAKY ? ", flaky" : "");
	return g_strdup(report->outcome == TESTS_NONE ? "has no tests"
						      : test_outcome_name(report->outcome));
}

static void print_as_json(const GPtrArray *reports)
{
	json_t *list = json_array();

	for (guint i = 0; i < reports->len; i++)
		json_array_append_new(list, report_to_json(reports->pdata[i]));
	print_json_new(list);
}

static void print_as_table(const GPtrArray *reports)
{
	g_autoptr(Table) table = table_new();

	for (guint i = 0; i < reports->len; i++) {
		const struct test_report *report = reports->pdata[i];
		g_autofree char *text = verdict(report);

		table_add(table, STRV(report->record->name, report->record->version,
				      report->record->build, text));
	}
	table_print(table);
}

static int run_test(const struct args *args, GError **error)
{
	struct build_options options;
	struct later_tests request = { strings_vector(args->operands), args_list(args, "beside"),
				       &options };
	g_autoptr(GPtrArray) reports =
		build_options_read(args, &options, error) ? later_tests_run(&request, error) : NULL;

	if (!reports)
		return COMMAND_ERROR;
	if (args_has(args, "json"))
		print_as_json(reports);
	else
		print_as_table(reports);
	return test_reports_exit_code(reports);
}

static const struct option_spec options[] = {
	{ "beside", 0, OPTION_LIST, "DIR",
	  "Take siblings from this output directory, but do not test it" },
	{ "channel", 'c', OPTION_LIST, "CHANNEL", "Take dependencies from this channel" },
	OPTION_CHANNEL_PRIORITY,
	OPTION_EMULATOR,
	{ "refresh", 0, OPTION_FLAG, NULL, "Solve again, to pick up new dependencies" },
	{ "env", 0, OPTION_LIST, "NAME=VALUE", "Set a variable for the tests" },
	{ "output-dir", 0, OPTION_TEXT, "DIR",
	  "Where a PACKAGE's logs and metrics go (default: output)" },
	{ "keep-build", 0, OPTION_FLAG, NULL, "Keep the test environments" },
	{ "sandbox", 0, OPTION_FLAG, NULL,
	  "Confine the tests: no network, no home, and a read-only system" },
	OPTION_JSON,
	{ 0 },
};

const struct command cmd_test = {
	.name = "test",
	.operands = "DIR|PACKAGE...",
	.summary = "Run the tests that packages hold, and record the results",
	.description =
		"Runs each test in a fresh environment, with no recipe at hand. DIR stands for the "
		"set in an output directory. The result of each package of a set is recorded "
		"there, "
		"for the gates of `publish` and `promote`. Dependencies come from the other "
		"packages named, then from the output directory or channel that the package lies "
		"in, then from the channels. If only optional packages of a DIR fail, the exit "
		"code is 3.",
	.examples =
		"pkgtool test output\n"
		"pkgtool test output/share-0 --beside output/share-1\n"
		"pkgtool test demo-1.0-hb0f4dca_0.conda -c ./channel/label/nightly -c conda-forge",
	.options = { options, run_options, stage_options, implied_options },
	.lacks = peer_options,
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.run = run_test,
};
