#include "steps/step_build.h"

#include "base/archive/extract.h"
#include "base/archive/tree_archive.h"
#include "base/cancel.h"
#include "base/report.h"
#include "base/str.h"
#include "pack/snapshot.h"
#include "recipe/output/setting_names.h"
#include "steps/cache/step_record.h"
#include "steps/follow.h"
#include "steps/inherited.h"
#include "steps/observation.h"
#include "steps/project_tree.h"
#include "steps/step_foresight.h"
#include "steps/step_key.h"
#include "steps/step_lookup.h"
#include "steps/step_package.h"
#include "steps/step_script.h"
#include "steps/step_sources.h"
#include "steps/step_wheels.h"

bool step_resolve_dependencies(const struct build *build, struct step_state *state, GError **error)
{
	g_autoptr(GPtrArray) locals = build_local_packages(build, state->step->build_needs);
	g_autoptr(GPtrArray) held_in_build = follow_held_in_build(build->project, state->output);
	g_autoptr(GPtrArray) held_in_host = follow_held_in_host(build->project, state->output);
	struct dependencies_request request = {
		.output = state->output,
		.locals = locals,
		/* What lies in the output directory would hide the builds that the night follows.
		 */
		.first_folder =
			follow_holds_builds(build->project) ? NULL : build->earlier_packages,
		.staging = state->staging ? state->staging->result.dependencies : NULL,
		.recorded = state->setup.recorded_dependencies,
		.held_in_build = held_in_build,
		.held_in_host = held_in_host,
	};

	state->result.dependencies = dependencies_resolve(build->solver, &request, error);
	return state->result.dependencies != NULL;
}

static bool restore_staged_files(const struct step_state *staging,
				 const struct workspace *workspace, GError **error)
{
	g_autofree char *files = path_join(staging->result.kept, KEPT_STAGED_FILES);
	g_autofree char *work = path_join(staging->result.kept, KEPT_STAGED_WORK);

	return extract_archive(files, workspace->prefix, error) &&
	       extract_archive(work, workspace->work, error);
}

static bool takes_staged_files(const struct step_state *state)
{
	return state->staging && !state->output->recipe->leaves_staged_files;
}

static bool install_dependencies(const struct build *build, struct step_state *state,
				 const struct workspace *workspace, GError **error)
{
	const struct dependencies *dependencies = state->result.dependencies;
	const struct foreign_programs through_kernel = { g_getenv(LIBRARY_ROOT_VARIABLE) };

	if (dependencies->build->packages->len || dependencies->host->packages->len)
		task_phase(state->progress.task, "installing dependencies", 0);
	if (!dependencies_install(build->solver, dependencies, workspace->build_prefix,
				  workspace->prefix,
				  state->setup.starts_foreign ? &through_kernel : NULL,
				  &state->result.environment_in_doubt, error))
		return false;
	if (!state->result.environment_in_doubt || !build->options->strict)
		return true;
	fail(error, ERR_FAILED, "a link script failed, so an environment may be incomplete");
	return fail_hint(error,
			 "the warning above names the package; without --strict the step goes on");
}

GHashTable *step_fill_workspace(const struct build *build, struct step_state *state,
				const struct workspace *workspace, GError **error)
{
	if (!install_dependencies(build, state, workspace, error))
		return NULL;
	if (state->staging && !takes_staged_files(state) &&
	    !restore_staged_files(state->staging, workspace, error))
		return NULL;
	g_autoptr(GHashTable) snapshot = payload_snapshot(workspace->prefix, error);

	if (!snapshot ||
	    (takes_staged_files(state) && !restore_staged_files(state->staging, workspace, error)))
		return NULL;
	if (!step_place_sources(state, workspace, error))
		return NULL;
	return g_steal_pointer(&snapshot);
}

/* The link checks may be made again long after the host prefix is gone. */
static bool keep_host_records(const struct step_state *state, const struct workspace *workspace,
			      GError **error)
{
	g_autofree char *records = path_join(workspace->prefix, "conda-meta");
	g_autofree char *archive = path_join(state->result.kept, KEPT_HOST_RECORDS);

	return !state->result.dependencies->host->packages->len ||
	       tree_archive_write(records, NULL, archive, error);
}

static bool installed_nothing(const struct step_state *state)
{
	return state->result.payload && !state->result.payload->members->len &&
	       !step_has_wheels(state) && (state->setup.script->text || takes_staged_files(state));
}

static bool report_nothing_installed(const struct build *build, const struct step_state *state,
				     GError **error)
{
	const struct recipe *recipe = state->output->recipe;
	const GPtrArray *left_out = state->result.payload->left_out;
	g_autoptr(GError) fault = NULL;

	if (!left_out->len) {
		fail(&fault, ERR_FAILED, "step %s installed no files", state->step->id);
		fail_hint(&fault, "install into $PREFIX; a metapackage needs no script");
	} else if (recipe->leaves_staged_files) {
		fail(&fault, ERR_FAILED, "step %s installed no new files", state->step->id);
		fail_hint(&fault,
			  "to package what %s installed, such as %s, name it in build.files",
			  state->staging->output->name, (const char *)left_out->pdata[0]);
	} else {
		fail(&fault, ERR_FAILED,
		     "step %s packaged no files: build.files selects none of the %u new ones",
		     state->step->id, left_out->len);
		fail_hint(&fault, "one of them is %s", (const char *)left_out->pdata[0]);
	}
	setting_names_respell_error(&recipe->packing, &fault);
	if (build->options->empty_is_error || build->options->strict)
		return fail_with(error, &fault);
	report_warning("%s", fault->message);
	return true;
}

/* A log is worth having, but not worth failing for. */
static void copy_log(const struct build *build, const struct step_state *state, bool into_cache)
{
	g_autofree char *shown = build_step_path(build, state, "logs", ".log");
	g_autofree char *kept = path_join(state->result.kept, KEPT_LOG);

	atomic_copy(into_cache ? shown : kept, into_cache ? kept : shown, 0, NULL);
}

/*
 * A step's watch would take another step's copying of a path source for its own script's reading.
 * So before the first step is filled, the sources in the project are copied out of it.
 */
static void hold_path_sources(const struct build *build)
{
	gsize *held = &((struct build *)build)->sources_held;

	if (!build_runs_steps_at_once(build) || !g_once_init_enter(held))
		return;
	for (guint i = 0; i < build->plan->steps->len; i++) {
		const struct step_setup *setup = &build->states[i].setup;

		for (guint j = 0; setup->sources && j < setup->sources->len; j++) {
			struct source *source = setup->sources->pdata[j];

			if (source->spec->kind == SOURCE_PATH &&
			    path_within(source->location, project_tree_root(setup->folder->tree)))
				source_hold(source, build->root);
		}
	}
	g_once_init_leave(held, 1);
}

/* Also if the script has not `passed`: a night is new once something that it read has changed. */
static void settle_key(const struct build *build, struct step_state *state, struct text_map *late,
		       bool passed, bool changed)
{
	if (!changed)
		step_complete_key(build, state, late);
	else if (passed)
		step_disown_key(state);
}

static bool run_in(const struct build *build, struct step_state *state,
		   const struct workspace *workspace, GError **error)
{
	hold_path_sources(build);
	int64_t since = g_get_real_time();
	g_autoptr(GHashTable) snapshot = step_fill_workspace(build, state, workspace, error);
	g_autoptr(TextMap) wheels = snapshot ? step_survey_wheels(state, workspace, error) : NULL;
	bool changed = false;

	if (!wheels || !fs_make_dirs(state->result.kept, error) ||
	    !keep_host_records(state, workspace, error) ||
	    !inherited_keep_records(state, workspace->prefix, error) ||
	    !inherited_record(build, state, error))
		return false;
	g_autoptr(Observation) observation = observation_begin(build, state, workspace, since);
	bool ok = step_run_script(build, state, workspace, error);
	/* The watch ends first, since confirming may read the project's own repository. */
	g_autoptr(TextMap) late = cancel_signal() ? NULL : observation_end(observation, &changed);

	ok = ok && step_confirm_sources(build, state, workspace, &changed, error);
	if (!cancel_signal())
		settle_key(build, state, late, ok, changed);
	if (!ok || !cancel_check(error))
		return false;
	return (state->output->is_staging
			? step_keep_staged(state, workspace, snapshot, error) &&
				  step_note_wheels_for_heirs(state, workspace, wheels, error)
			: step_package_fresh(build, state, workspace, snapshot, error) &&
				  step_keep_wheels(state, workspace, wheels, error)) ||
	       setting_names_respell_error(&state->output->recipe->packing, error);
}

static bool run_fresh(const struct build *build, struct step_state *state,
		      struct workspace *workspace, GError **error)
{
	workspace->keep = build->options->keep_build;
	if (workspace->keep)
		report_info("%s: its folder is kept: %s", state->step->id, workspace->folder);
	if (!run_in(build, state, workspace, error))
		return false;
	/* Not cached: the cause may be outside the key, and every run should say so again. */
	if (installed_nothing(state))
		return report_nothing_installed(build, state, error);
	if (!build->cache || state->result.environment_in_doubt)
		return true;
	if (recipe_folder_was_edited(state->setup.folder))
		step_disown_key(state);
	copy_log(build, state, true);
	step_record_store(build->cache, state->result.key, state->result.record,
			  state->result.kept);
	return true;
}

static bool use_cached(const struct build *build, struct step_state *state, GError **error)
{
	if (build->options->explain)
		report_info("%s: cached, as its script's inputs are unchanged", state->step->id);
	copy_log(build, state, false);
	if (!inherited_record(build, state, error))
		return false;
	return state->output->is_staging || step_package_cached(build, state, error);
}

static bool obtain_result(const struct build *build, struct step_state *state,
			  const struct text_map *inputs, GError **error)
{
	if (!step_look_up(build, state, inputs, error))
		return false;
	if (state->result.cached)
		return use_cached(build, state, error);
	g_autoptr(Workspace) workspace =
		workspace_open(build->root, state->setup.workspace_name, error);

	if (!workspace)
		return false;
	/* Whoever held the folder's lock may have just done this very step. */
	if (!step_look_up(build, state, inputs, error))
		return false;
	if (state->result.cached)
		return use_cached(build, state, error);
	step_explain_miss(build, state, inputs);
	state->progress.foresight = foresight_begin(build, state);
	bool ok = run_fresh(build, state, workspace, error);

	if (!workspace->keep)
		solver_keep_environments(build->solver, workspace->folder);
	return ok;
}

bool step_build(const struct build *build, struct step_state *state, GError **error)
{
	const GPtrArray *const *needs = state->output->recipe->requirements;

	if (needs[REQUIRES_BUILD]->len || needs[REQUIRES_HOST]->len)
		task_phase(state->progress.task, "resolving dependencies", 0);
	if (!step_resolve_dependencies(build, state, error))
		return false;
	g_autoptr(TextMap) inputs = step_inputs(build, state, error);

	if (!inputs)
		return false;
	state->result.kept = g_strdup_printf("%s/%zu", build->pending, state->step->index);
	bool ok = obtain_result(build, state, inputs, error) &&
		  step_finish_wheels(build, state, error);

	step_remember_inputs(build, state, inputs);
	return ok;
}
