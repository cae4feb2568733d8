#include "base/report.h"
#include "base/str.h"
#include "base/yaml/yaml.h"
#include "cli/commands/all.h"
#include "cli/commands/build_options.h"
#include "cli/commands/channel_options.h"
#include "cli/commands/ending_options.h"
#include "cli/commands/peer_options.h"
#include "cli/frame/print.h"
#include "release/ci_formats.h"

static const struct option_spec own_options[] = {
	{ "format", 0, OPTION_TEXT, "json|github|gitlab",
	  "The whole plan (default), a job matrix, or a child pipeline" },
	{ "partition-count", 0, OPTION_INT, "N",
	  "The number of jobs for each platform (default: as many as have work, up to 48 in all)" },
	{ "runner", 0, OPTION_LIST, "[PLATFORM=]LABEL",
	  "Build on the runners with this label (default: [nightly] runners)" },
	{ "test-runner", 0, OPTION_LIST, "[PLATFORM=]LABEL",
	  "Test in jobs of their own, on these (default: [nightly] test_runners)" },
	{ "to", 0, OPTION_TEXT, "CHANNEL",
	  "The channel whose ledger says what is new (default: [nightly] channel)" },
	{ "label", 0, OPTION_TEXT, "LABEL", "Its label (default: [nightly] label, else nightly)" },
	{ "rebuild", 0, OPTION_FLAG, NULL, "Plan jobs even if nothing is new" },
	OPTION_SUMMARY,
	OPTION_NO_TRACE,
	OPTION_JSON,
	{ 0 },
};

static void print_plan(const struct ci_plan *plan, const char *format)
{
	if (str_equal(format, "github")) {
		g_autoptr(json_t) matrix = ci_plan_github(plan);
		g_autofree char *line = json_compact(matrix);

		print_line("%s", line);
	} else if (str_equal(format, "gitlab")) {
		g_autoptr(json_t) pipeline = ci_plan_gitlab(plan);
		g_autofree char *text = yaml_emit(pipeline);

		print_line("%s", g_strchomp(text));
	} else {
		print_json_new(ci_plan_json(plan));
	}
}

/* No job follows, so the night ends here. */
static void tell_nothing_new(const struct args *args, const struct night *night)
{
	g_auto(Ending) ending = night_ending(night, NULL);

	report_info("nothing new: set %s was built from these commits, recipes and variants",
		    ending.set->id);
	ending_tell(args, &ending, !args_has(args, "no-trace"));
}

static int run(const struct args *args, GError **error)
{
	struct night_target target = { args_text(args, "to"), args_text(args, "label"),
				       args_text(args, "ledger"), summary_path_from_args(args) };
	struct build_options options;

	if (!build_options_read(args, &options, error))
		return COMMAND_ERROR;
	build_options_for_night(args, &options);
	g_autoptr(Project) project = project_open(&options, error);
	g_autoptr(Night) night = project ? night_open(project, &target, error) : NULL;

	if (!night)
		return ending_tell_failure(args, NULL, *error);
	if (!privacy_from_args(args, night->channel, error) ||
	    (night->channel && !channel_check_new_label(night->channel, night->label, error)))
		return COMMAND_ERROR;
	/* Unlike `nightly`, a plan cannot try again if the jobs' bytes turn out to differ. */
	night->starts_afresh = args_has(args, "rebuild");
	if (!night_resolve(night, args_has(args, "rebuild"), true, error))
		return ending_tell_failure(args, night, *error);
	if (!args_has(args, SKIP_WHEELS_OPTION) && !night_check_wheels(night, error))
		return COMMAND_ERROR;
	g_autoptr(GPtrArray) words = publish_options_spell(args);
	struct ci_request request = { target.ledger, strings_vector(words),
				      args_list(args, "runner"), args_list(args, "test-runner") };
	g_autoptr(CiPlan) plan = ci_plan_new(night, &request, error);

	if (!plan)
		return ending_tell_failure(args, night, *error);
	if (night->before.built)
		tell_nothing_new(args, night);
	print_plan(plan, args_text(args, "format"));
	return EXIT_DONE;
}

const struct command cmd_plan = {
	.name = "plan",
	.operands = "",
	.summary = "Split tonight's build into CI jobs",
	.description = "Resolves the pins once, into VERSIONS in the output directory, picks the "
		       "build number as "
		       "`nightly` would, and prints the `pkgtool build` command of each job. "
		       "Options for the build are "
		       "passed on to those commands. A night with nothing new has no jobs. "
		       "`publish` joins the platforms and partitions.",
	.examples = "pkgtool plan --partition-count 3 --remote-cache s3://ci/steps\n"
		    "pkgtool plan --format gitlab > pipeline.yml",
	.options = { own_options, ledger_options, publish_option_specs, recipe_options,
		     step_options, whole_build_options, run_options, stage_options,
		     implied_options },
	.lacks = peer_options,
	.run = run,
};
