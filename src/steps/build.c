#include "steps/build.h"

#include "base/cancel.h"
#include "base/fs.h"
#include "base/str.h"
#include "env/compiler_cache.h"
#include "steps/input_digest.h"
#include "steps/output_dir.h"
#include "steps/prepare.h"
#include "steps/scheduler.h"
#include "steps/set_checks.h"
#include "steps/ties.h"
#include "steps/workspace.h"

static void clear_state(struct step_state *state)
{
	g_clear_pointer(&state->sources, g_ptr_array_unref);
	g_clear_pointer(&state->script, script_free);
	g_clear_pointer(&state->ties, g_ptr_array_unref);
	g_clear_pointer(&state->dependencies, dependencies_free);
	g_clear_pointer(&state->payload, payload_free);
	json_decref(state->package.record);
	g_free(state->package.path);
	g_free(state->package.content_digest);
	json_decref(state->provenance);
	json_decref(state->last_run);
	json_decref(state->result);
	json_decref(state->report);
	g_free(state->tests_yaml);
	g_free(state->workspace_name);
	g_free(state->installed_digest);
	g_free(state->key);
	g_free(state->kept);
}

void build_close(struct build *build)
{
	if (!build)
		return;
	for (guint i = 0; build->states && i < build->plan->steps->len; i++)
		clear_state(&build->states[i]);
	if (build->output_lock)
		fs_remove(build->pending, NULL);
	lock_release(build->output_lock);
	step_cache_close(build->cache);
	solver_free(build->solver);
	plan_free(build->plan);
	g_ptr_array_unref(build->ties);
	g_ptr_array_unref(build->foreign);
	g_free(build->states);
	g_free(build->root);
	g_free(build->output_dir);
	g_free(build->pending);
	g_free(build);
}

static void create_states(struct build *build)
{
	build->states = g_new0(struct step_state, build->plan->steps->len + 1);
	for (guint i = 0; i < build->plan->steps->len; i++) {
		const struct step *step = plan_step(build->plan, i);

		build->states[i] = (struct step_state){
			.step = step,
			.output = step->output,
			.stage = step->stage ? build_state(build, step->stage) : NULL,
			.ties = g_ptr_array_new(),
			.phase = step_is_run(step) ? PHASE_WAITING : PHASE_SKIPPED,
			.report = json_object(),
		};
	}
}

/* The tests of a package that is built to match a package file need that file. */
static bool add_matched_package(struct build *build, GError **error)
{
	const char *what = build->options->match;

	if (!what || !package_has_extension(what) || !fs_is_file(what))
		return true;
	struct local_package package = { path_resolve(what), package_record(what, error) };

	g_ptr_array_add(build->foreign, g_memdup2(&package, sizeof(package)));
	return package.record != NULL;
}

static bool open_tools(struct build *build, GError **error)
{
	const struct build_options *options = build->options;

	if (options->compiler_cache && !compiler_cache_check(options->compiler_cache, error))
		return false;
	if (!options->no_cache && !(build->cache = step_cache_open(options->remote_cache, error)))
		return false;
	return workspace_prepare_root(build->root, error) && add_matched_package(build, error);
}

struct build *build_open(struct project *project, GError **error)
{
	const struct build_options *options = &project->options;
	struct solver_options solving = { options->channels, options->refresh_solves,
					  options->run };
	g_autoptr(Build) build = g_new(struct build, 1);

	*build = (struct build){ .project = project,
				 .options = options,
				 .solver = solver_new(&solving),
				 .root = workspace_root(options->build_root),
				 .output_dir = path_resolve(options->output_dir),
				 .ties = local_packages_new(),
				 .foreign = local_packages_new() };
	build->pending = path_join(build->output_dir, ".pending");
	build->plan = plan_new(project->outputs, options, error);
	if (!build->plan)
		return NULL;
	create_states(build);
	if (!open_tools(build, error) || !prepare_steps(build, error) || !ties_check(build, error))
		return NULL;
	return g_steal_pointer(&build);
}

struct set *build_run(struct build *build, GError **error)
{
	g_autofree char *input_digest = project_input_digest(build->project, error);

	if (!input_digest || !output_dir_begin(build, error) || !ties_write(build, error) ||
	    !scheduler_run(build, error) || !cancel_check(error))
		return NULL;
	/* A rebuild has only one of the outputs that share a stage. */
	if (!build->original)
		set_check_staged_files(build);
	return output_dir_finish(build, input_digest, error);
}

int build_exit_code(const struct build *build)
{
	int code = EXIT_DONE;

	for (guint i = 0; code != EXIT_FAILED && i < build->plan->steps->len; i++) {
		const struct step_state *state = &build->states[i];

		if (state->step->role == STEP_MEMBER && state->phase != PHASE_DONE)
			code = state->step->settings.optional ? EXIT_INCOMPLETE : EXIT_FAILED;
	}
	return code;
}

GPtrArray *build_local_packages(const struct build *build, const GPtrArray *steps)
{
	GPtrArray *packages = g_ptr_array_new();

	for (guint i = 0; i < steps->len; i++) {
		struct step_state *state = build_state(build, steps->pdata[i]);

		if (state->package.path)
			g_ptr_array_add(packages, &state->package);
	}
	g_ptr_array_extend(packages, build->ties, NULL, NULL);
	g_ptr_array_extend(packages, build->foreign, NULL, NULL);
	return packages;
}

struct run_settings build_run_settings(const struct build *build, const struct step_state *state)
{
	struct run_settings settings = build->options->run;

	if (!settings.memory_limit)
		settings.memory_limit = state->step->settings.memory_limit;
	if (settings.timeout_s <= 0)
		settings.timeout_s = state->step->settings.timeout_s;
	return settings;
}

char *build_step_path(const struct build *build, const struct step_state *state, const char *folder,
		      const char *suffix)
{
	return g_strconcat(build->output_dir, "/", folder, "/", state->step->id, suffix, NULL);
}
