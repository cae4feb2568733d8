#include "steps/step_tests.h"

#include "base/about.h"
#include "base/report.h"
#include "base/str.h"
#include "steps/step_key.h"
#include "steps/tests/suite.h"
#include "steps/workspace.h"

static bool has_programs(const struct recipe *recipe)
{
	for (guint i = 0; i < recipe->tests->len; i++)
		if (((const struct recipe_test *)recipe->tests->pdata[i])->kind == TEST_PROGRAMS)
			return true;
	return false;
}

/*
 * What programs see besides the installed files: those of info/test, which the step's key covers,
 * and the stored copy of the recipe's folder. The recipe itself counts by what it renders to.
 */
static char *uninstalled_digest(const struct build *build, const struct step_state *state)
{
	const struct output *output = state->output;
	g_autofree char *recipe = g_path_get_basename(output->recipe_path);
	g_autoptr(json_t) files = json_from_text_map(state->setup.folder->digests);

	json_object_del(files, recipe);
	g_autoptr(json_t) all =
		json_pack("[s? O b]", state->result.key, files,
			  build->options->no_recipe || output->recipe->is_not_stored);

	return json_sha256(all);
}

static void add_content(struct text_map *contents, const struct build *build,
			const struct step_state *state)
{
	if (!step_package(state) || !state->result.installed_digest)
		return;
	g_autofree char *more =
		has_programs(state->output->recipe) ? uninstalled_digest(build, state) : NULL;

	text_map_take(contents, step_package(state)->record->sha256,
		      g_strconcat(state->result.installed_digest, more, NULL));
}

/* Every package carries its whole recipe, so its checksum changes with edits that no test sees. */
static char *pass_key(const struct build *build, const struct step_state *state,
		      const struct test_suite *suite)
{
	g_autoptr(TextMap) contents = text_map_new();

	add_content(contents, build, state);
	for (guint i = 0; i < state->step->test_needs->len; i++)
		add_content(contents, build, build_state(build, state->step->test_needs->pdata[i]));
	g_autofree char *digest = test_suite_digest(suite, contents);
	g_autoptr(TextMap) launch = step_launch_inputs(build);

	/* Nothing watches what a test uses, so all of [env] counts. */
	text_map_update(launch, build->project->env.of_scripts);
	if (!str_equal(step_test_platform(build, state), build->options->machine)) {
		text_map_set(launch, "the emulator", build->options->emulator ?: "");
		text_map_set(launch, "its C library", g_getenv(LIBRARY_ROOT_VARIABLE));
	}
	g_autoptr(json_t) inputs = json_pack("[s s s o]", "tests", PKGTOOL_VERSION, digest,
					     json_from_text_map(launch));

	return json_sha256(inputs);
}

static bool run_suite(const struct build *build, struct step_state *state, struct test_suite *suite,
		      bool guard_held, GError **error)
{
	g_autofree char *name =
		g_strdup_printf("%s-test-%s", state->setup.workspace_name, state->output->name);
	g_autofree char *log = build_step_path(build, state, "logs", ".test.log");
	g_autofree char *metrics = build_step_path(build, state, "metrics", ".test");
	g_autoptr(Workspace) workspace = workspace_open(build->root, name, error);

	if (!workspace)
		return false;
	struct test_options options = { .machine = build_options_test_machine(build->options),
					.folder = workspace->work,
					.keep_folders = build->options->keep_build,
					.log_path = log,
					.metrics_folder = metrics,
					.settings = build_run_settings(build, state),
					.hidden = strings_vector(build->project->ignored),
					.project_env = build->project->env.of_scripts,
					.extra_env = build->options->env,
					.cpu_count = state->progress.cpu_count,
					.retries = state->step->settings.test_retries };
	g_autoptr(json_t) results = json_array();

	workspace->keep = options.keep_folders;
	options.settings.guard_held = guard_held;
	task_phase(state->progress.task, "testing", 0);
	bool passed = test_suite_run(suite, &options, results, error);

	state->result.notes.test_runs = test_runs_within(results, build->output_dir);
	return passed;
}

static bool check_omissions(const struct build *build, const struct test_suite *suite,
			    GError **error)
{
	const GPtrArray *omissions = test_suite_omissions(suite);

	if (omissions->len && build->options->strict) {
		fail(error, ERR_FAILED, "%s", (char *)omissions->pdata[0]);
		return fail_hint(error, "without --strict this is a warning");
	}
	for (guint i = 0; i < omissions->len; i++)
		report_warning("%s", (char *)omissions->pdata[i]);
	return true;
}

static const char *earlier_failure(const struct build *build, const struct step_state *state)
{
	return text_map_get(build->failures, step_package(state)->record->sha256);
}

static bool keep_despite_failure(const struct build *build, const struct step_state *state,
				 GError **error)
{
	if (!build->options->keeps_failures || error_is(*error, ERR_CANCELLED))
		return false;
	report_warning("%s: %s", state->step->id, (*error)->message);
	g_clear_error(error);
	return true;
}

bool step_tests_find_obstacle(const struct build *build, struct step_state *state, GError **error)
{
	const struct test_machine machine = build_options_test_machine(build->options);

	if (!step_runs_tests(build, state))
		return true;
	const char *platform = step_test_platform(build, state);
	g_autoptr(GPtrArray) emulator = test_machine_emulator(&machine, platform, error);

	state->setup.test_obstacle = test_machine_obstacle(&machine, platform);
	return emulator != NULL;
}

void step_tests_report_obstacle(const struct build *build, const struct step_state *state)
{
	bool was_asked_for = build_options_test_machine(build->options).native_only;

	if (state->setup.test_obstacle)
		(was_asked_for ? report_info : report_warning)("%s: its tests were not run: %s",
							       state->step->id,
							       state->setup.test_obstacle);
}

bool step_test(const struct build *build, struct step_state *state, bool guard_held, GError **error)
{
	g_autoptr(GPtrArray) locals = build_local_packages(build, state->step->test_needs);
	struct package_sources sources = step_test_sources(build, state, locals);
	struct written_tests written = { state->setup.tests_yaml, state->output->variant };
	g_autoptr(TestSuite) suite =
		test_suite_prepare(build->solver, step_package(state), &written, &sources, error);

	if (!suite)
		return build->options->match &&
		       fail_hint(error, "name the channel that has the matched build with -c, or "
					"pass --test skip");
	if (!check_omissions(build, suite, error))
		return false;
	g_autofree char *key = pass_key(build, state, suite);

	if (!earlier_failure(build, state) && step_cache_has(build->cache, key)) {
		state->result.tests = TESTS_PASSED;
		state->result.notes.tests = "cached";
		return true;
	}
	bool passed = run_suite(build, state, suite, guard_held, error);

	state->result.tests = !passed                       ? TESTS_FAILED
			      : test_suite_was_flaky(suite) ? TESTS_FLAKY
							    : TESTS_PASSED;
	state->result.tested_at = g_get_real_time();
	state->result.notes.tests = test_outcome_name(state->result.tests);
	/* A flaky test runs again, or the next build would call it sound. */
	if (state->result.tests == TESTS_PASSED)
		step_cache_mark(build->cache, key);
	return passed || keep_despite_failure(build, state, error);
}

void step_enter_tests(const struct build *build, const struct step_state *state,
		      struct set_package *package)
{
	const char *failed_at = earlier_failure(build, state);

	package->is_optional = state->step->settings.optional;
	if (state->result.tests != TESTS_UNKNOWN) {
		package->tests = state->result.tests;
		package->tested_at = state->result.tested_at;
	} else if (step_leaves_tests_unrun(build, state)) {
		package->tests = failed_at ? TESTS_FAILED : TESTS_NOT_RUN;
		package->tested_at = g_ascii_strtoll(failed_at ?: "0", NULL, 10);
	} else {
		package->tests = step_tests_contents(state->step) ? TESTS_PASSED : TESTS_NONE;
	}
}

bool step_leaves_tests_unrun(const struct build *build, const struct step_state *state)
{
	if (step_has_tests(state->step))
		return !step_runs_tests(build, state);
	return step_tests_contents(state->step) && build->options->skip_tests;
}
