#include "steps/step_script.h"

#include "base/archive/extract.h"
#include "base/report.h"
#include "base/str.h"
#include "env/compiler_cache.h"

bool step_resolve_dependencies(const struct build *build, struct step_state *state, GError **error)
{
	g_autoptr(GPtrArray) locals = build_local_packages(build, state->step->build_needs);
	struct dependencies_request request = {
		.output = state->output,
		.locals = locals,
		.first_folder = build->earlier_packages,
		.stage = state->stage ? state->stage->dependencies : NULL,
		.recorded = state->recorded_dependencies,
	};

	state->dependencies = dependencies_resolve(build->solver, &request, error);
	return state->dependencies != NULL;
}

static bool restore_stage(const struct step_state *stage, const struct workspace *workspace,
			  GError **error)
{
	g_autofree char *files = path_join(stage->kept, KEPT_STAGED_FILES);
	g_autofree char *work = path_join(stage->kept, KEPT_STAGED_WORK);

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
	if (!state->sources->len)
		return true;
	task_phase(state->task, "copying sources", 0);
	return sources_materialise(state->sources, work, error) &&
	       fs_walk(work, give_usual_mode, NULL, error);
}

GHashTable *step_fill_workspace(const struct build *build, const struct step_state *state,
				const struct workspace *workspace, GError **error)
{
	const struct dependencies *dependencies = state->dependencies;

	if (dependencies->build->packages->len || dependencies->host->packages->len)
		task_phase(state->task, "installing dependencies", 0);
	if (!dependencies_install(build->solver, dependencies, workspace->build_prefix,
				  workspace->prefix, error))
		return NULL;
	g_autoptr(GHashTable) snapshot = payload_snapshot(workspace->prefix, error);

	if (!snapshot || (state->stage && !restore_stage(state->stage, workspace, error)))
		return NULL;
	if (!place_sources(state, workspace->work, error))
		return NULL;
	return g_steal_pointer(&snapshot);
}

/* `request` comes with only its log and metrics set. */
static struct run_result *launch_in(const struct build *build, const struct step_state *state,
				    struct launch_options *options, struct run_request *request,
				    GError **error)
{
	options->cpu_count = state->cpu_count;
	options->source_date_epoch = state->timestamp;
	options->extra_env = build->options->env;
	g_autoptr(Launch) launch = launch_build_script(state->output, state->script,
						       state->dependencies, options, error);

	if (!launch)
		return NULL;
	request->argv = strings_vector(launch->argv);
	request->env = strings_vector(launch->env);
	request->secrets = strings_vector(launch->secrets);
	request->folder = launch->folder;
	request->settings = build_run_settings(build, state);
	request->scratch_parent = options->folders.build_dir;
	return supervise(request, error);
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
	json_object_set_new(state->report, "compiler_cache", stats);
}

bool step_run_script(const struct build *build, struct step_state *state,
		     const struct workspace *workspace, GError **error)
{
	g_autofree char *log = build_step_path(build, state, "logs", ".log");
	g_autofree char *metrics = build_step_path(build, state, "metrics", "");
	g_autofree char *subject = g_strconcat("step ", state->step->id, NULL);
	g_autoptr(CompilerCache) compilers = NULL;

	if (!state->script->text)
		return true;
	if (!open_compiler_cache(build, workspace, &compilers, error))
		return false;
	struct launch_options options = { .folders = workspace_folders(workspace),
					  .compiler_cache = compilers };
	struct run_request request = { .log_path = log, .metrics_folder = metrics };

	task_phase(state->task, "running the script", 0);
	g_autoptr(RunResult) result = launch_in(build, state, &options, &request, error);

	if (!result)
		return false;
	json_object_update_new(state->report, run_result_json(result));
	note_compiler_cache(state, compilers);
	return run_check(result, subject, error);
}

struct run_result *step_enter(const struct build *build, const struct step_state *state,
			      const struct workspace *workspace, enum launch_mode mode,
			      GError **error)
{
	g_autoptr(CompilerCache) compilers = NULL;

	if (!open_compiler_cache(build, workspace, &compilers, error))
		return NULL;
	struct launch_options options = { .folders = workspace_folders(workspace),
					  .mode = mode,
					  .compiler_cache = compilers };

	return launch_in(build, state, &options, &(struct run_request){ 0 }, error);
}
