#include "steps/step_build.h"

#include "base/archive/tree_archive.h"
#include "base/hash.h"
#include "base/report.h"
#include "base/str.h"
#include "steps/last_run.h"
#include "steps/step_key.h"
#include "steps/step_package.h"
#include "steps/step_script.h"

/* An entry with this member only says that the step's key needs the build number too. */
#define BY_BUILD_NUMBER "by_build_number"

/* The link checks may be made again long after the host prefix is gone. */
static bool keep_host_records(const struct step_state *state, const struct workspace *workspace,
			      GError **error)
{
	g_autofree char *records = path_join(workspace->prefix, "conda-meta");
	g_autofree char *archive = path_join(state->kept, KEPT_HOST_RECORDS);

	return !state->dependencies->host->packages->len ||
	       tree_archive_write(records, NULL, archive, error);
}

static bool keep_stage(struct step_state *state, const struct workspace *workspace,
		       GHashTable *snapshot, GError **error)
{
	g_autofree char *files = path_join(state->kept, KEPT_STAGED_FILES);
	g_autofree char *work = path_join(state->kept, KEPT_STAGED_WORK);
	g_autoptr(GPtrArray) paths = payload_new_paths(workspace->prefix, snapshot, error);

	task_phase(state->task, "saving the stage", 0);
	if (!paths || !tree_archive_write(workspace->prefix, paths, files, error) ||
	    !tree_archive_write(workspace->work, NULL, work, error))
		return false;
	state->result = json_pack("{so}", "staged", json_from_strings(paths));
	return true;
}

static bool installed_nothing(const struct step_state *state)
{
	return state->payload && !state->payload->members->len &&
	       (state->script->text || state->stage);
}

static bool report_nothing_installed(const struct build *build, const struct step_state *state,
				     GError **error)
{
	g_autoptr(GError) fault = NULL;

	if (state->payload->left_out->len) {
		fail(&fault, ERR_FAILED,
		     "step %s packaged no files: build.files selects none of the %u new ones",
		     state->step->id, state->payload->left_out->len);
		fail_hint(&fault, "one of them is %s",
			  (const char *)state->payload->left_out->pdata[0]);
	} else {
		fail(&fault, ERR_FAILED, "step %s installed no files", state->step->id);
		fail_hint(&fault, "install into $PREFIX; a metapackage needs no script");
	}
	if (build->options->empty_is_error || build->options->strict)
		return fail_with(error, &fault);
	report_warning("%s", fault->message);
	return true;
}

/* A log is worth having, but not worth failing for. */
static void copy_log(const struct build *build, const struct step_state *state, bool into_cache)
{
	g_autofree char *shown = build_step_path(build, state, "logs", ".log");
	g_autofree char *kept = path_join(state->kept, KEPT_LOG);

	atomic_copy(into_cache ? shown : kept, into_cache ? kept : shown, 0, NULL);
}

/* What is built from files that the key does not describe goes under one that no run asks for. */
static void disown_key(struct step_state *state)
{
	g_autofree char *unique = g_uuid_string_random();

	str_replace(&state->key, hash_text(HASH_SHA256, unique));
}

static void add_build_number(struct step_state *state, json_t *inputs)
{
	step_inputs_add_build_number(inputs, state->output);
	str_replace(&state->key, json_sha256(inputs));
}

/* Corrects the key by what only the sources in the work directory can tell. */
static bool check_sources(const struct build *build, struct step_state *state, json_t *inputs,
			  const char *work_dir, GError **error)
{
	bool changed;

	if (!sources_check_changes(state->sources, &changed, error))
		return false;
	if (changed) {
		disown_key(state);
	} else if (step_inputs_lack_build_number(inputs, state, work_dir)) {
		g_autoptr(json_t) redirect = json_pack("{sb}", BY_BUILD_NUMBER, true);

		step_cache_store(build->cache, state->key, redirect, NULL);
		add_build_number(state, inputs);
	}
	return true;
}

static bool run_in(const struct build *build, struct step_state *state, json_t *inputs,
		   const struct workspace *workspace, GError **error)
{
	g_autoptr(GHashTable) snapshot = step_fill_workspace(build, state, workspace, error);

	if (!snapshot || !check_sources(build, state, inputs, workspace->work, error) ||
	    !fs_make_dirs(state->kept, error) || !keep_host_records(state, workspace, error) ||
	    !step_run_script(build, state, workspace, error))
		return false;
	return state->output->is_staging
		       ? keep_stage(state, workspace, snapshot, error)
		       : step_package_fresh(build, state, workspace, snapshot, error);
}

static bool run_fresh(const struct build *build, struct step_state *state, json_t *inputs,
		      struct workspace *workspace, GError **error)
{
	workspace->keep = build->options->keep_build;
	if (workspace->keep)
		report_info("%s: its folder is kept: %s", state->step->id, workspace->folder);
	if (!run_in(build, state, inputs, workspace, error))
		return false;
	/* Not cached: the cause may be outside the key, and every run should say so again. */
	if (installed_nothing(state))
		return report_nothing_installed(build, state, error);
	if (!build->cache)
		return true;
	if (project_recipe_was_edited(build->project, state->output))
		disown_key(state);
	copy_log(build, state, true);
	step_cache_store(build->cache, state->key, state->result, state->kept);
	return true;
}

static void explain(const struct build *build, struct step_state *state, json_t *inputs)
{
	g_autofree char *reason =
		build->cache ? last_run_explain(state, inputs) : g_strdup("--no-cache was given");

	json_set_text(state->report, "reason", reason);
	if (build->options->explain)
		report_info("%s: runs because %s", state->step->id, reason);
}

static bool fetch_cached(const struct build *build, struct step_state *state, json_t *inputs)
{
	state->result = step_cache_fetch(build->cache, state->key, state->kept);
	if (json_get_bool(state->result, BY_BUILD_NUMBER)) {
		json_decref(state->result);
		add_build_number(state, inputs);
		state->result = step_cache_fetch(build->cache, state->key, state->kept);
	}
	state->cached = state->result != NULL;
	return state->cached;
}

static bool use_cached(const struct build *build, struct step_state *state, GError **error)
{
	if (build->options->explain)
		report_info("%s: cached, as its script's inputs are unchanged", state->step->id);
	copy_log(build, state, false);
	return state->output->is_staging || step_package_cached(build, state, error);
}

static bool obtain_result(const struct build *build, struct step_state *state, json_t *inputs,
			  GError **error)
{
	if (fetch_cached(build, state, inputs))
		return use_cached(build, state, error);
	g_autoptr(Workspace) workspace = workspace_open(build->root, state->workspace_name, error);

	if (!workspace)
		return false;
	/* Whoever held the folder's lock may have just done this very step. */
	if (fetch_cached(build, state, inputs))
		return use_cached(build, state, error);
	explain(build, state, inputs);
	return run_fresh(build, state, inputs, workspace, error);
}

bool step_build(const struct build *build, struct step_state *state, GError **error)
{
	if (output_get(state->output, "requirements.build") ||
	    output_get(state->output, "requirements.host"))
		task_phase(state->task, "resolving dependencies", 0);
	if (!step_resolve_dependencies(build, state, error))
		return false;
	g_autoptr(json_t) inputs = step_inputs(build, state, error);

	if (!inputs)
		return false;
	state->key = json_sha256(inputs);
	state->kept = g_strdup_printf("%s/%zu", build->pending, state->step->index);
	bool ok = obtain_result(build, state, inputs, error);

	if (build->cache)
		last_run_write(state, inputs, json_get_int(state->report, "peak_resident_bytes"));
	return ok;
}
