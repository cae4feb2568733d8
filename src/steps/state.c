#include "steps/state.h"

#include "recipe/output/variant.h"

static void clear_setup(struct step_setup *setup)
{
	g_clear_pointer(&setup->sources, g_ptr_array_unref);
	script_free(setup->script);
	g_free(setup->tests_yaml);
	g_free(setup->test_obstacle);
	provenance_free(setup->provenance);
	g_ptr_array_unref(setup->ties);
	g_free(setup->workspace_name);
	last_run_free(setup->last_run);
}

static void clear_notes(struct step_notes *notes)
{
	g_free(notes->reason);
	g_free(notes->error);
	g_free(notes->rerun);
	g_clear_pointer(&notes->unclaimed, g_ptr_array_unref);
	g_clear_pointer(&notes->script_run, run_result_free);
	json_decref(notes->compiler_cache);
	json_decref(notes->checks);
	json_decref(notes->test_runs);
}

static void clear_result(struct step_result *result)
{
	dependencies_free(result->dependencies);
	g_free(result->key);
	text_map_free(result->late_inputs);
	g_free(result->kept);
	step_record_free(result->record);
	g_ptr_array_unref(result->artifacts);
	g_free(result->installed_digest);
	g_clear_pointer(&result->payload, payload_free);
	clear_notes(&result->notes);
}

void step_state_clear(struct step_state *state)
{
	clear_setup(&state->setup);
	clear_result(&state->result);
}

GPtrArray *build_local_packages(const struct build *build, const GPtrArray *steps)
{
	GPtrArray *packages = g_ptr_array_new();

	for (guint i = 0; i < steps->len; i++) {
		struct step_state *state = build_state(build, steps->pdata[i]);

		if (step_package(state))
			g_ptr_array_add(packages, step_package(state));
	}
	g_ptr_array_extend(packages, build->ties, NULL, NULL);
	g_ptr_array_extend(packages, build->foreign, NULL, NULL);
	return packages;
}

struct run_settings run_settings_with_limits(struct run_settings settings, uint64_t memory_limit,
					     double timeout_s)
{
	if (!settings.memory_limit)
		settings.memory_limit = memory_limit;
	if (settings.timeout_s <= 0)
		settings.timeout_s = timeout_s;
	return settings;
}

struct run_settings build_run_settings(const struct build *build, const struct step_state *state)
{
	const struct output_settings *own = &state->step->settings;

	return run_settings_with_limits(build->options->run, own->memory_limit, own->timeout_s);
}

char *build_step_path(const struct build *build, const struct step_state *state, const char *folder,
		      const char *suffix)
{
	return g_strconcat(build->output_dir, "/", folder, "/", state->step->id, suffix, NULL);
}

static bool has_downloads(const struct environment *environment)
{
	for (guint i = 0; i < environment->packages->len; i++)
		if (!((const struct env_package *)environment->packages->pdata[i])->path)
			return true;
	return false;
}

bool step_used_servers(const struct step_state *state)
{
	return has_downloads(state->result.dependencies->build) ||
	       has_downloads(state->result.dependencies->host);
}

const char *step_test_platform(const struct build *build, const struct step_state *state)
{
	const GPtrArray *siblings = state->step->test_siblings;
	bool is_bound = state->output->noarch == NOARCH_NONE;

	for (guint i = 0; i < siblings->len; i++)
		is_bound |=
			((const struct step *)siblings->pdata[i])->output->noarch == NOARCH_NONE;
	return is_bound ? state->output->host_platform : build->options->machine;
}

bool step_fails_build(const struct step_state *state)
{
	return state->step->role == STEP_MEMBER && state->progress.phase != PHASE_DONE &&
	       !state->step->settings.optional;
}

void step_check_contents(const struct step_state *state, const GPtrArray *paths,
			 GPtrArray *findings)
{
	const GPtrArray *tests = state->output->recipe->tests;

	for (guint i = 0; i < tests->len; i++) {
		const struct recipe_test *test = tests->pdata[i];

		if (test->kind == TEST_CONTENTS)
			check_package_contents(&test->contents, paths, findings);
	}
}

bool step_runs_tests(const struct build *build, const struct step_state *state)
{
	return state->step->role == STEP_MEMBER && !build->options->skip_tests &&
	       step_has_tests(state->step) && !state->setup.test_obstacle;
}

struct package_sources step_test_sources(const struct build *build, const struct step_state *state,
					 const GPtrArray *locals)
{
	return (struct package_sources){ locals, variant_channel_sources(state->output),
					 build->earlier_packages, build->project->matched_channel,
					 .platform = step_test_platform(build, state) };
}
