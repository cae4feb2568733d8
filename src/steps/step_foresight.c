#include "steps/step_foresight.h"

#include "base/str.h"
#include "steps/tests/cases.h"

struct foresight {
	const struct build *build;
	const struct step_state *state;
	GPtrArray *requests; /* of struct test_request */
	GThread *thread;
};

/* The solver is asked only for what this machine's packages need, so ours need not exist yet. */
static gpointer solve_requests(gpointer data)
{
	const struct foresight *foresight = data;
	const struct build *build = foresight->build;
	const struct step_state *state = foresight->state;
	g_autoptr(GPtrArray) locals = build_local_packages(build, state->step->test_needs);

	for (guint i = 0; i < foresight->requests->len; i++) {
		const struct test_request *request = foresight->requests->pdata[i];
		g_autoptr(GPtrArray) specs = strings_copy(request->specs);
		struct package_sources sources = step_test_sources(build, state, locals);

		if (request->with_package)
			strings_add_all(specs, strings_vector(state->result.dependencies->depends));
		else
			sources.platform = NULL;
		environment_free(solver_solve(build->solver, specs, &sources, NULL));
	}
	return NULL;
}

static bool tests_need_later_steps(const struct step *step)
{
	for (guint i = 0; i < step->test_needs->len; i++)
		if (!g_ptr_array_find(step->build_needs, step->test_needs->pdata[i], NULL))
			return true;
	return false;
}

struct foresight *foresight_begin(const struct build *build, const struct step_state *state)
{
	if (!step_runs_tests(build, state) || tests_need_later_steps(state->step))
		return NULL;
	GPtrArray *requests = test_requests(state->setup.tests_yaml, NULL);

	if (!requests)
		return NULL;
	struct foresight *foresight = g_new(struct foresight, 1);

	*foresight = (struct foresight){ build, state, requests };
	foresight->thread = g_thread_try_new("foresight", solve_requests, foresight, NULL);
	return foresight;
}

void foresight_end(struct foresight *foresight)
{
	if (foresight->thread)
		g_thread_join(foresight->thread);
	g_ptr_array_unref(foresight->requests);
	g_free(foresight);
}
