#include "steps/build.h"
#include "base/report.h"
#include "cli/commands/all.h"
#include "cli/commands/build_options.h"
#include "cli/commands/peer_options.h"
#include "cli/frame/print.h"
#include "recipe/render.h"

static const struct option_spec own_options[] = {
	{ "render-only", 0, OPTION_FLAG, NULL,
	  "Print the rendered outputs as JSON, and build nothing" },
	OPTION_JSON,
	{ 0 },
};

static int render_only(struct project *project, GError **error)
{
	if (!project_render(project, PINS_TO_RENDER, error))
		return COMMAND_ERROR;
	print_json_new(recipe_render_json(project->outputs));
	return EXIT_DONE;
}

static int build_all(const struct args *args, struct project *project, GError **error)
{
	g_autoptr(Build) build = project_render(project, PINS_TO_BUILD, error)
					 ? build_open(project, project->options, error)
					 : NULL;
	g_autoptr(Set) set = build ? build_run(build, error) : NULL;

	if (!set)
		return COMMAND_ERROR;
	if (!project->outputs->len)
		report_warning("every output is skipped on this platform, so nothing was built");
	if (args_has(args, "json"))
		print_json_new(set_to_json(set));
	else
		print_set(set, project);
	return build_exit_code(build);
}

static int run(const struct args *args, GError **error)
{
	struct build_options options;

	if (!build_options_read(args, &options, error))
		return COMMAND_ERROR;
	if (args_has(args, "partition-count") != args_has(args, "partition-index"))
		return usage_error(args, error,
				   "--partition-count and --partition-index go together");
	if (options.partition_count && options.partition_index >= options.partition_count)
		return usage_error(args, error,
				   "--partition-index counts from 0, so it takes 0 to %d",
				   options.partition_count - 1);
	options.render.only_shown = args_has(args, "render-only");
	g_autoptr(Project) project = project_open(&options, error);

	if (!project)
		return COMMAND_ERROR;
	return options.render.only_shown ? render_only(project, error)
					 : build_all(args, project, error);
}

const struct command cmd_build = {
	.name = "build",
	.operands = "",
	.summary = "Build, package and test recipes",
	.description = "Each output runs in a step of its own, at the commits in VERSIONS, and "
		       "comes from the "
		       "cache if its inputs are unchanged. The packages that pass their tests make "
		       "one set in the "
		       "output directory, which is a channel. If only optional outputs fail, the "
		       "others are kept "
		       "and the exit code is 3.",
	.examples = "pkgtool build\n"
		    "pkgtool build -r recipes/demo -c conda-forge -j 2 --explain\n"
		    "pkgtool build --match legate-24.06.01 --only legate-profiler",
	.options = { recipe_options, step_options, match_options, whole_build_options, run_options,
		     stage_options, job_options, own_options, implied_options },
	.lacks = peer_options,
	.run = run,
};
