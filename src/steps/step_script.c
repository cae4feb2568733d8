#include "steps/step_script.h"

#include "base/report.h"
#include "base/str.h"
#include "env/compiler_cache.h"
#include "run/metrics/recorder.h"
#include "steps/project_tree.h"
#include "steps/step_sources.h"

/* What the step's key covers. */
static void show_project(struct view *view, const struct build *build,
			 const struct step_state *state)
{
	const char *root = project_tree_root(state->setup.folder->tree);

	view_add_all(view, STRV(root, state->output->recipe_dir), VIEW_READABLE);
	view_add_all(view, strings_vector(build->project->ignored), VIEW_HIDDEN);
}

/* `request` comes with only its log set. `metrics` is a folder, or NULL. */
static struct run_result *launch_in(const struct build *build, const struct step_state *state,
				    struct launch_options *options, struct run_request *request,
				    const char *metrics, GError **error)
{
	g_autoptr(TextMap) git_variables = step_git_variables(state);

	options->git_variables = git_variables;
	options->place.cpu_count = state->progress.cpu_count;
	options->place.source_date_epoch = state->setup.timestamp;
	options->offline = build->options->run.sandbox && !state->step->settings.network;

	g_autoptr(Launch) launch = launch_build_script(state->output, state->setup.script,
						       state->result.dependencies, options, error);

	if (!launch)
		return NULL;
	show_project(launch->view, build, state);
	request->view = launch->view;
	request->argv = strings_vector(launch->argv);
	request->env = strings_vector(launch->env);
	request->secrets = strings_vector(launch->secrets);
	request->folder = launch->folder;
	request->fault_path = launch->fault_path;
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

bool step_run_script(const struct build *build, struct step_state *state,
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
					  .project_env = build->project->env.of_scripts,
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
					  .project_env = build->project->env.of_scripts,
					  .extra_env = env,
					  .compiler_cache = compilers };

	return launch_in(build, state, &options, &(struct run_request){ 0 }, NULL, error);
}
