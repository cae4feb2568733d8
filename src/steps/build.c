#include "steps/build.h"

#include "base/cancel.h"
#include "base/fs.h"
#include "base/str.h"
#include "env/compiler_cache.h"
#include "pack/elf/platform.h"
#include "recipe/output/buildable.h"
#include "recipe/output/variant.h"
#include "recipe/output/wheel_patterns.h"
#include "run/sandbox/sandbox.h"
#include "steps/cache/step_record.h"
#include "steps/input_digest.h"
#include "steps/installable.h"
#include "steps/output_dir.h"
#include "steps/pin_remarks.h"
#include "steps/scheduler.h"
#include "steps/step_checks.h"
#include "steps/step_key.h"
#include "steps/step_sources.h"
#include "steps/step_tests.h"
#include "steps/tests/stored_tests.h"
#include "steps/ties.h"
#include "steps/workspace.h"

/* For a package with no commit to take its time from: 1980, the earliest that a zip can hold. */
#define TIMELESS 315532800

static bool choose_timestamp(struct step_state *state, GError **error)
{
	const char *given = g_getenv("SOURCE_DATE_EPOCH");

	if (!str_empty(given))
		return g_ascii_string_to_signed(given, 10, 0, 253402300799, &state->setup.timestamp,
						NULL) ||
		       fail(error, ERR_INVALID,
			    "$SOURCE_DATE_EPOCH takes seconds since 1970, not '%s'", given);
	state->setup.timestamp = state->staging ? state->staging->setup.timestamp : TIMELESS;
	for (guint i = 0; i < state->setup.sources->len; i++) {
		const struct source *source = state->setup.sources->pdata[i];

		state->setup.timestamp = MAX(state->setup.timestamp, source->committed_at);
	}
	return true;
}

static bool prepare_step(const struct build *build, struct step_state *state, GError **error)
{
	const struct output *output = state->output;
	struct project *project = build->project;

	state->setup.workspace_name = variant_folder_name(output, project->pinned);
	state->setup.last_run =
		build->cache ? last_run_read(output, state->setup.workspace_name) : NULL;
	if (!output_check_buildable(output, build->options->machine, error))
		return false;
	state->setup.starts_foreign =
		output_is_cross(output) && elf_kernel_starts(output->host_platform);
	state->setup.script = script_of_output(output, error);
	if (!state->setup.script || !script_check_secrets(state->setup.script, error))
		return false;
	state->setup.tests_yaml = stored_tests_yaml(output, error);
	if (!state->setup.tests_yaml || !step_tests_find_obstacle(build, state, error))
		return false;
	state->setup.sources = project_sources(project, output, error);
	state->setup.folder =
		state->setup.sources ? project_recipe_folder(project, output, error) : NULL;
	if (!state->setup.folder || !choose_timestamp(state, error))
		return false;
	return step_record_sources(build, state, error);
}

static bool has_patches(const struct step_state *state)
{
	for (guint i = 0; i < state->setup.sources->len; i++)
		if (((const struct source *)state->setup.sources->pdata[i])->patches->len)
			return true;
	return false;
}

/* Applies a step's patches to a scratch copy, unless they are known to apply. */
static bool try_patches(const struct build *build, const struct step_state *state,
			GHashTable *tried, GError **error)
{
	g_autoptr(TextMap) inputs = step_source_inputs(state->setup.sources);
	g_autofree char *key = step_cache_key(inputs);

	if (!g_hash_table_add(tried, g_strdup(key)) || step_cache_has(build->cache, key))
		return true;
	g_autoptr(TempDir) scratch = temp_dir_new(build->root, error);

	if (!scratch || !sources_try(state->setup.sources, scratch, error))
		return fail_context(error, "step %s", state->step->id);
	step_cache_mark(build->cache, key);
	return true;
}

/* All that can be known, and found wrong, about the steps before any script runs. */
static bool prepare_steps(struct build *build, GError **error)
{
	g_autoptr(GHashTable) tried = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	guint count = build->plan->steps->len;

	for (guint i = 0; i < count; i++)
		if (step_is_run(build->states[i].step) &&
		    !prepare_step(build, &build->states[i], error))
			return false;
	if (!build->original)
		wheel_patterns_warn(build->project->outputs);
	if (!pin_remarks_report(build, error))
		return false;
	/* An optional output's patch fails in its own step, where it costs the others nothing. */
	for (guint i = 0; i < count; i++) {
		const struct step_state *state = &build->states[i];

		if (step_is_run(state->step) && !state->step->settings.optional &&
		    has_patches(state) && !try_patches(build, state, tried, error))
			return false;
	}
	return true;
}

void build_close(struct build *build)
{
	if (!build)
		return;
	for (guint i = 0; build->states && i < build->plan->steps->len; i++)
		step_state_clear(&build->states[i]);
	if (build->output_lock)
		fs_remove(build->pending, NULL);
	lock_release(build->output_lock);
	step_cache_close(build->cache);
	solver_free(build->solver);
	plan_free(build->plan);
	variant_names_clear(&build->variant_names);
	g_ptr_array_unref(build->ties);
	g_ptr_array_unref(build->foreign);
	text_map_free(build->failures);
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
			.staging = step->staging ? build_state(build, step->staging) : NULL,
			.setup.ties = g_ptr_array_new(),
			.progress.phase = step_is_run(step) ? PHASE_WAITING : PHASE_SKIPPED,
			.result.artifacts = env_packages_new(),
		};
	}
}

/* The tests of a package that is built to match a package file need that file. */
static bool add_matched_package(struct build *build, GError **error)
{
	const char *what = build->options->match;

	if (!what || !package_has_extension(what) || !fs_is_file(what))
		return true;
	g_autofree char *path = path_resolve(what);
	g_autoptr(PackageRecord) record = package_record_read(what, error);

	return record && env_packages_add(build->foreign, path, record);
}

static bool open_tools(struct build *build, GError **error)
{
	const struct build_options *options = build->options;

	if (options->compiler_cache && !compiler_cache_check(options->compiler_cache, error))
		return false;
	if (options->run.sandbox && !sandbox_check(error))
		return false;
	if (!options->no_cache && !(build->cache = step_cache_open(options->remote_cache, error)))
		return false;
	return workspace_prepare_root(build->root, error) && add_matched_package(build, error);
}

struct build *build_open(struct project *project, const struct build_options *options,
			 GError **error)
{
	char *root = workspace_root(options->build_root);
	struct solver_options solving = { options->channels, options->machine,     options->refresh,
					  options->run,      options->any_channel, root };
	g_autoptr(Build) build = g_new(struct build, 1);

	*build = (struct build){ .project = project,
				 .options = options,
				 .solver = solver_new(&solving),
				 .root = root,
				 .output_dir = path_resolve(options->output_dir),
				 .ties = env_packages_new(),
				 .foreign = env_packages_new() };
	build->pending = path_join(build->output_dir, ".pending");
	build->plan = plan_new(project->outputs, options, error);
	if (!build->plan)
		return NULL;
	if (project->versions)
		plan_make_optional(build->plan, project->versions->nightly.optional);
	create_states(build);
	if (!open_tools(build, error) || !prepare_steps(build, error) || !ties_check(build, error))
		return NULL;
	return g_steal_pointer(&build);
}

struct set *build_run(struct build *build, GError **error)
{
	g_auto(InputDigests) digests = { 0 };

	if (!project_input_digests(build->project, &digests, error) ||
	    !variant_names_find(build->project, &build->variant_names, error) ||
	    !output_dir_begin(build, error) || !ties_write(build, error) ||
	    !scheduler_run(build, error) || !cancel_check(error))
		return NULL;
	/* A rebuild has only one of the outputs that share a staging output. */
	if (!build->original)
		set_check_across_steps(build);
	/* These two make a package whose siblings exist already, in some channel. */
	if (!build->original && !build->options->match)
		set_check_installable(build);
	return cancel_check(error) ? output_dir_finish(build, &digests, error) : NULL;
}

int build_exit_code(const struct build *build)
{
	int code = EXIT_DONE;

	for (guint i = 0; code != EXIT_FAILED && i < build->plan->steps->len; i++) {
		const struct step_state *state = &build->states[i];

		if (state->step->role == STEP_MEMBER && state->progress.phase != PHASE_DONE)
			code = step_fails_build(state) ? EXIT_FAILED : EXIT_INCOMPLETE;
	}
	return code;
}
