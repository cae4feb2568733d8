#include "steps/debug.h"
#include "base/str.h"
#include "cli/commands/all.h"
#include "cli/commands/build_options.h"
#include "cli/commands/peer_options.h"

static const struct option_spec own_options[] = {
	{ "run", 0, OPTION_FLAG, NULL, "Run the script instead of a shell" },
	{ "trace", 0, OPTION_FLAG, NULL, "Run the script, printing each command first" },
	{ "build-env", 0, OPTION_LIST, "NAME=VALUE",
	  "The --env of the build to reproduce, which the steps it needs get too" },
	{ "output-dir", 0, OPTION_TEXT, "DIR",
	  "Where earlier builds left packages that it needs (default: output)" },
	{ 0 },
};

static enum launch_mode mode_of(const struct args *args)
{
	if (args_has(args, "trace"))
		return LAUNCH_TRACE;
	return args_has(args, "run") ? LAUNCH_RUN : LAUNCH_SHELL;
}

static int run(const struct args *args, GError **error)
{
	g_autofree char *subject = g_strconcat("step ", args_operand(args, 0), NULL);
	struct build_options options;

	if (!build_options_read(args, &options, error))
		return COMMAND_ERROR;
	g_autoptr(GPtrArray) env = strings_new();

	strings_add_all(env, args_list(args, "build-env"));
	strings_add_all(env, options.env);
	g_autoptr(TextMap) for_recipes = text_map_of_assignments(strings_vector(env));

	options.render.env = for_recipes;
	options.env = args_list(args, "build-env");
	if (!launch_check_extra_env(options.env, error))
		return COMMAND_ERROR;
	g_autoptr(Project) project = project_open(&options, error);

	if (!project || !project_render(project, PINS_TO_BUILD, error))
		return COMMAND_ERROR;
	g_autoptr(RunResult) result = debug_step(project, args_operand(args, 0), mode_of(args),
						 strings_vector(env), error);

	if (result && mode_of(args) == LAUNCH_SHELL && result->outcome == RUN_EXITED)
		return result->status;
	return result && run_check(result, subject, error) ? EXIT_DONE : COMMAND_ERROR;
}

const struct command cmd_debug = {
	.name = "debug",
	.operands = "STEP",
	.summary = "Open a shell in a step, or run its script alone",
	.description = "Sets the step up exactly as `build` does, at the same path, after building "
		       "what it needs. STEP "
		       "is an output's name, or the longer name that a failure printed. Nothing is "
		       "packaged or cached, "
		       "and --env reaches the recipes, but no other step's script.",
	.examples = "pkgtool debug demo-profiler\n"
		    "pkgtool debug demo --versions output/VERSIONS --trace --env VERBOSE=1",
	.options = { own_options, recipe_options, step_options, match_options, run_options,
		     implied_options },
	.lacks = peer_options,
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
