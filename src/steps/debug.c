#include "steps/debug.h"

#include "base/cancel.h"
#include "base/report.h"
#include "steps/build.h"
#include "steps/output_dir.h"
#include "steps/scheduler.h"
#include "steps/step_build.h"
#include "steps/step_script.h"
#include "steps/ties.h"

static char *find_id(const struct project *project, const char *word, GError **error)
{
	g_autoptr(Plan) plan = plan_new(project->outputs, project->options, error);
	const struct step *step =
		plan ? plan_find(plan, word, project->options->machine, error) : NULL;

	return step ? g_strdup(step->id) : NULL;
}

static bool build_needs(struct build *build, struct step_state *target, const char *output_dir,
			GError **error)
{
	const GPtrArray *needs = target->step->build_needs;

	target->progress.phase = PHASE_SKIPPED;
	for (guint i = 0; i < needs->len; i++)
		((struct step *)needs->pdata[i])->role = STEP_SUPPORT;
	if (!output_dir_begin(build, error) ||
	    !output_dir_offer_packages(build, output_dir, error) || !ties_write(build, error) ||
	    !scheduler_run(build, error) || !cancel_check(error))
		return false;
	for (guint i = 0; i < needs->len; i++)
		if (build_state(build, needs->pdata[i])->progress.phase != PHASE_DONE)
			return fail(error, ERR_FAILED, "%s needs %s, which could not be built",
				    target->step->id, ((const struct step *)needs->pdata[i])->id);
	return true;
}

static struct run_result *enter(const struct build *build, struct step_state *state,
				enum launch_mode mode, const char *const *env, GError **error)
{
	if (mode != LAUNCH_SHELL && !state->setup.script->text) {
		fail(error, ERR_INVALID, "%s has no script to run", state->step->id);
		if (state->staging)
			fail_hint(error, "its files come from the step %s",
				  state->staging->step->id);
		return NULL;
	}
	if (!step_resolve_dependencies(build, state, error))
		return NULL;
	g_autoptr(Workspace) workspace =
		workspace_open(build->root, state->setup.workspace_name, error);
	g_autoptr(GHashTable) snapshot =
		workspace ? step_fill_workspace(build, state, workspace, error) : NULL;

	if (!snapshot)
		return NULL;
	workspace->keep = true;
	report_info("%s: in %s, which stays until the step next runs", state->step->id,
		    workspace->work);
	if (mode == LAUNCH_SHELL)
		report_info("\"$BUILD_SCRIPT\" runs the script, and `exit` leaves");
	return step_enter(build, state, workspace, mode, env, error);
}

struct run_result *debug_step(struct project *project, const char *word, enum launch_mode mode,
			      const char *const *env, GError **error)
{
	g_autofree char *id = find_id(project, word, error);
	g_autoptr(TempDir) scratch = id ? temp_dir_new(NULL, error) : NULL;
	struct build_options options = *project->options;
	const char *only[] = { id, NULL };

	if (!scratch)
		return NULL;
	/* The real output directory keeps its set and logs. */
	options.output_dir = scratch;
	options.only = only;
	options.skip_tests = true;
	g_autoptr(Build) build = build_open(project, &options, error);

	if (!build)
		return NULL;
	struct step_state *state = build_state(build, plan_find(build->plan, id, NULL, NULL));

	if (!build_needs(build, state, project->options->output_dir, error))
		return NULL;
	return enter(build, state, mode, env, error);
}
