#include "steps/step_build.h"

#include "base/archive/extract.h"
#include "base/archive/tree_archive.h"
#include "base/hash.h"
#include "base/report.h"
#include "base/str.h"
#include "env/compiler_cache.h"
#include "env/launch.h"
#include "pack/collect.h"
#include "run/metrics/recorder.h"
#include "steps/cache/step_record.h"
#include "steps/step_key.h"
#include "steps/step_package.h"

bool step_resolve_dependencies(const struct build *build, struct step_state *state, GError **error)
{
	g_autoptr(GPtrArray) locals = build_local_packages(build, state->step->build_needs);
	struct dependencies_request request = {
		.output = state->output,
		.locals = locals,
		.first_folder = build->earlier_packages,
		.staging = state->staging ? state->staging->result.dependencies : NULL,
		.recorded = state->setup.recorded_dependencies,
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

/* A copy or checkout has the modes that somebody's umask gave it, which a script could record. */
static enum walk_action give_usual_mode(const struct walk_entry *entry, void *data G_GNUC_UNUSED,
					GError **error G_GNUC_UNUSED)
{
	mode_t mode = entry->info.st_mode, usual = S_ISDIR(mode) || (mode & S_IXUSR) ? 0755 : 0644;

	if (g_str_has_suffix(entry->path, "/.git"))
		return WALK_SKIP;
	if (!S_ISLNK(mode) && (mode & 0777) != usual)
		chmod(entry->path, usual);
	return WALK_CONTINUE;
}

static bool place_sources(const struct step_state *state, const char *work, GError **error)
{
	chmod(work, 0755);
	if (!state->setup.sources->len)
		return true;
	task_phase(state->progress.task, "copying sources", 0);
	return sources_materialise(state->setup.sources, work, error) &&
	       fs_walk(work, give_usual_mode, NULL, error);
}

GHashTable *step_fill_workspace(const struct build *build, const struct step_state *state,
				const struct workspace *workspace, GError **error)
{
	const struct dependencies *dependencies = state->result.dependencies;

	if (dependencies->build->packages->len || dependencies->host->packages->len)
		task_phase(state->progress.task, "installing dependencies", 0);
	if (!dependencies_install(build->solver, dependencies, workspace->build_prefix,
				  workspace->prefix, error))
		return NULL;
	g_autoptr(GHashTable) snapshot = payload_snapshot(workspace->prefix, error);

	if (!snapshot ||
	    (state->staging && !restore_staged_files(state->staging, workspace, error)))
		return NULL;
	if (!place_sources(state, workspace->work, error))
		return NULL;
	return g_steal_pointer(&snapshot);
}

/* `request` comes with only its log set. `metrics` is a folder, or NULL. */
static struct run_result *launch_in(const struct build *build, const struct step_state *state,
				    struct launch_options *options, struct run_request *request,
				    const char *metrics, GError **error)
{
	options->place.cpu_count = state->progress.cpu_count;
	options->place.source_date_epoch = state->setup.timestamp;

	g_autoptr(Launch) launch = launch_build_script(state->output, state->setup.script,
						       state->result.dependencies, options, error);

	if (!launch)
		return NULL;
	request->argv = strings_vector(launch->argv);
	request->env = strings_vector(launch->env);
	request->secrets = strings_vector(launch->secrets);
	request->folder = launch->folder;
	request->settings = build_run_settings(build, state);
	request->scratch_parent = options->place.folders.build_dir;
	return supervise_measured(request, &(struct metrics_request){ .folder = metrics }, error);
}

static bool open_compiler_cache(const struct build *build, const struct workspace *workspace,
				struct compiler_cache **cache, GError **error)
{
	const char *program = build->options->compiler_cache;

	return !program || (*cache = compiler_cache_new(program, workspace->folder, error));
}

static void note_compiler_cache(struct step_state *state, const struct compiler_cache *cache)
{
	json_t *stats = cache ? compiler_cache_stats(cache) : NULL;

	if (!stats)
		return;
	g_autofree char *text = compiler_cache_describe(stats);

	report_info("%s: %s", state->step->id, text);
	state->result.notes.compiler_cache = stats;
}

/* Runs the script, if there is one, into the step's log, and adds its figures to the report. */
static bool step_run_script(const struct build *build, struct step_state *state,
			    const struct workspace *workspace, GError **error)
{
	g_autofree char *log = build_step_path(build, state, "logs", ".log");
	g_autofree char *metrics = build_step_path(build, state, "metrics", "");
	g_autofree char *subject = g_strconcat("step ", state->step->id, NULL);
	g_autoptr(CompilerCache) compilers = NULL;

	if (!state->setup.script->text)
		return true;
	if (!open_compiler_cache(build, workspace, &compilers, error))
		return false;
	struct launch_options options = { .place.folders = workspace_folders(workspace),
					  .extra_env = build->options->env,
					  .compiler_cache = compilers };
	struct run_request request = { .log_path = log };

	task_phase(state->progress.task, "running the script", 0);
	struct run_result *result = launch_in(build, state, &options, &request, metrics, error);

	if (!result)
		return false;
	state->result.notes.script_run = result;
	note_compiler_cache(state, compilers);
	return run_check(result, subject, error);
}

struct run_result *step_enter(const struct build *build, const struct step_state *state,
			      const struct workspace *workspace, enum launch_mode mode,
			      const char *const *env, GError **error)
{
	g_autoptr(CompilerCache) compilers = NULL;

	if (!open_compiler_cache(build, workspace, &compilers, error))
		return NULL;
	struct launch_options options = { .place.folders = workspace_folders(workspace),
					  .mode = mode,
					  .extra_env = env,
					  .compiler_cache = compilers };

	return launch_in(build, state, &options, &(struct run_request){ 0 }, NULL, error);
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

static bool keep_staged_files(struct step_state *state, const struct workspace *workspace,
			      GHashTable *snapshot, GError **error)
{
	g_autofree char *files = path_join(state->result.kept, KEPT_STAGED_FILES);
	g_autofree char *work = path_join(state->result.kept, KEPT_STAGED_WORK);
	g_autoptr(GPtrArray) paths = payload_new_paths(workspace->prefix, snapshot, error);

	task_phase(state->progress.task, "saving its files", 0);
	if (!paths || !tree_archive_write(workspace->prefix, paths, files, error) ||
	    !tree_archive_write(workspace->work, NULL, work, error))
		return false;
	state->result.record = g_new0(struct step_record, 1);
	state->result.record->staged = g_steal_pointer(&paths);
	return true;
}

static bool installed_nothing(const struct step_state *state)
{
	return state->result.payload && !state->result.payload->members->len &&
	       (state->setup.script->text || state->staging);
}

static bool report_nothing_installed(const struct build *build, const struct step_state *state,
				     GError **error)
{
	g_autoptr(GError) fault = NULL;

	if (state->result.payload->left_out->len) {
		fail(&fault, ERR_FAILED,
		     "step %s packaged no files: build.files selects none of the %u new ones",
		     state->step->id, state->result.payload->left_out->len);
		fail_hint(&fault, "one of them is %s",
			  (const char *)state->result.payload->left_out->pdata[0]);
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
	g_autofree char *kept = path_join(state->result.kept, KEPT_LOG);

	atomic_copy(into_cache ? shown : kept, into_cache ? kept : shown, 0, NULL);
}

/* What is built from files that the key does not describe goes under one that no run asks for. */
static void disown_key(struct step_state *state)
{
	g_autofree char *unique = g_uuid_string_random();

	str_replace(&state->result.key, hash_text(HASH_SHA256, unique));
}

static void add_build_number(struct step_state *state, struct text_map *inputs)
{
	step_inputs_add_build_number(inputs, state->output);
	str_replace(&state->result.key, step_cache_key(inputs));
}

/* Corrects the key by what only the sources in the work directory can tell. */
static bool check_sources(const struct build *build, struct step_state *state,
			  struct text_map *inputs, const char *work_dir, GError **error)
{
	bool changed;

	if (!sources_check_changes(state->setup.sources, &changed, error))
		return false;
	if (changed) {
		disown_key(state);
	} else if (step_inputs_lack_build_number(inputs, state, work_dir)) {
		step_record_store(build->cache, state->result.key,
				  &(struct step_record){ .by_build_number = true }, NULL);
		add_build_number(state, inputs);
	}
	return true;
}

static bool run_in(const struct build *build, struct step_state *state, struct text_map *inputs,
		   const struct workspace *workspace, GError **error)
{
	g_autoptr(GHashTable) snapshot = step_fill_workspace(build, state, workspace, error);

	if (!snapshot || !check_sources(build, state, inputs, workspace->work, error) ||
	    !fs_make_dirs(state->result.kept, error) ||
	    !keep_host_records(state, workspace, error) ||
	    !step_run_script(build, state, workspace, error))
		return false;
	return state->output->is_staging
		       ? keep_staged_files(state, workspace, snapshot, error)
		       : step_package_fresh(build, state, workspace, snapshot, error);
}

static bool run_fresh(const struct build *build, struct step_state *state, struct text_map *inputs,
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
	step_record_store(build->cache, state->result.key, state->result.record,
			  state->result.kept);
	return true;
}

static void explain(const struct build *build, struct step_state *state, struct text_map *inputs)
{
	char *reason = build->cache ? last_run_explain(state->setup.last_run, inputs)
				    : g_strdup("--no-cache was given");

	state->result.notes.reason = reason;
	if (build->options->explain)
		report_info("%s: runs because %s", state->step->id, reason);
}

static bool fetch_cached(const struct build *build, struct step_state *state,
			 struct text_map *inputs)
{
	state->result.record =
		step_record_fetch(build->cache, state->result.key, state->result.kept);
	if (state->result.record && state->result.record->by_build_number) {
		step_record_free(state->result.record);
		add_build_number(state, inputs);
		state->result.record =
			step_record_fetch(build->cache, state->result.key, state->result.kept);
	}
	state->result.cached = state->result.record != NULL;
	return state->result.cached;
}

static bool use_cached(const struct build *build, struct step_state *state, GError **error)
{
	if (build->options->explain)
		report_info("%s: cached, as its script's inputs are unchanged", state->step->id);
	copy_log(build, state, false);
	return state->output->is_staging || step_package_cached(build, state, error);
}

static bool obtain_result(const struct build *build, struct step_state *state,
			  struct text_map *inputs, GError **error)
{
	if (fetch_cached(build, state, inputs))
		return use_cached(build, state, error);
	g_autoptr(Workspace) workspace =
		workspace_open(build->root, state->setup.workspace_name, error);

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
	const GPtrArray *const *needs = state->output->recipe->requirements;

	if (needs[REQUIRES_BUILD]->len || needs[REQUIRES_HOST]->len)
		task_phase(state->progress.task, "resolving dependencies", 0);
	if (!step_resolve_dependencies(build, state, error))
		return false;
	g_autoptr(TextMap) inputs = step_inputs(build, state, error);

	if (!inputs)
		return false;
	state->result.key = step_cache_key(inputs);
	state->result.kept = g_strdup_printf("%s/%zu", build->pending, state->step->index);
	bool ok = obtain_result(build, state, inputs, error);

	const struct run_result *run = state->result.notes.script_run;

	if (build->cache)
		last_run_write(state->setup.last_run, inputs, run ? run->peak_resident_bytes : 0);
	return ok;
}
