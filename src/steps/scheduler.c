#include "steps/scheduler.h"

#include "base/cancel.h"
#include "base/parallel.h"
#include "base/report.h"
#include "base/str.h"
#include "run/guard/host_lock.h"
#include "run/supervisor/cgroup.h"
#include "run/supervisor/procfs.h"
#include "steps/step_build.h"
#include "steps/step_checks.h"
#include "steps/step_foresight.h"
#include "steps/step_report.h"
#include "steps/step_tests.h"

/* One half of a step, on a thread of its own. */
struct job {
	const struct scheduler *scheduler;
	struct step_state *state;
	bool verifies;
	GThread *thread;
	GError *error;
};

struct scheduler {
	struct build *build;
	GAsyncQueue *finished; /* of struct job */
	unsigned running;
	uint64_t free_memory, reserved_memory;
	bool stopping;
	bool tests_wait; /* for the guard's lock */
	bool guard_held;
};

static bool verify(const struct scheduler *scheduler, struct step_state *state, GError **error)
{
	const struct build *build = scheduler->build;

	if (!step_check(build, state, error))
		return false;
	step_tests_report_obstacle(build, state);
	return !step_runs_tests(build, state) ||
	       step_test(build, state, scheduler->guard_held, error);
}

static gpointer work(gpointer data)
{
	struct job *job = data;
	struct step_state *state = job->state;
	gint64 start = g_get_monotonic_time();

	state->progress.task = task_begin("%s", state->step->id);
	if (job->verifies)
		state->result.rejected = !verify(job->scheduler, state, &job->error);
	else
		step_build(job->scheduler->build, state, &job->error);
	g_clear_pointer(&state->progress.task, task_end);
	state->result.wall_s += seconds_since(start);
	g_async_queue_push(job->scheduler->finished, job);
	return NULL;
}

static bool is_lost(const struct step_state *state)
{
	return state->progress.phase == PHASE_FAILED || state->progress.phase == PHASE_SKIPPED;
}

/* What the step's next job waits for. */
static const GPtrArray *needs_of(const struct build *build, const struct step_state *state)
{
	if (state->progress.phase == PHASE_WAITING)
		return state->step->build_needs;
	return state->progress.phase == PHASE_BUILT && step_runs_tests(build, state)
		       ? state->step->test_needs
		       : state->step->run_needs;
}

static bool skip_if_need_is_lost(const struct build *build, struct step_state *state,
				 const GPtrArray *needs)
{
	for (guint i = 0; i < needs->len; i++) {
		const struct step_state *need = build_state(build, needs->pdata[i]);

		if (!is_lost(need))
			continue;
		step_report_skipped(state, need);
		state->progress.phase = PHASE_SKIPPED;
		return true;
	}
	return false;
}

void scheduler_skip_dependents(struct build *build)
{
	for (bool changed = true; changed;) {
		changed = false;
		for (guint i = 0; i < build->plan->steps->len; i++) {
			struct step_state *state = &build->states[i];

			if (state->progress.phase == PHASE_WAITING ||
			    state->progress.phase == PHASE_BUILT ||
			    state->progress.phase == PHASE_DONE)
				changed |=
					skip_if_need_is_lost(build, state,
							     needs_of(build, state)) ||
					skip_if_need_is_lost(build, state, state->step->run_needs);
		}
	}
}

static bool shares_busy_workspace(const struct build *build, const struct step_state *state)
{
	for (guint i = 0; i < build->plan->steps->len; i++)
		if (build->states[i].progress.phase == PHASE_BUILDING &&
		    str_equal(build->states[i].setup.workspace_name, state->setup.workspace_name))
			return true;
	return false;
}

static bool is_ready(const struct scheduler *scheduler, const struct step_state *state)
{
	const struct build *build = scheduler->build;

	if (state->progress.phase != PHASE_WAITING && state->progress.phase != PHASE_BUILT)
		return false;
	if (state->progress.phase == PHASE_BUILT && scheduler->tests_wait &&
	    step_runs_tests(build, state))
		return false;
	const GPtrArray *needs = needs_of(build, state);

	for (guint i = 0; i < needs->len; i++)
		if (build_state(build, needs->pdata[i])->progress.phase < PHASE_BUILT)
			return false;
	return state->progress.phase == PHASE_BUILT || !shares_busy_workspace(build, state);
}

static uint64_t memory_available(void)
{
	g_autoptr(Cgroup) container = cgroup_enclosing();
	uint64_t machine = (uint64_t)procfs_number("/proc", "meminfo", "MemAvailable");

	return container ? MIN(machine, cgroup_ceiling(container)) : machine;
}

static uint64_t expected_memory(const struct step_state *state)
{
	return state->setup.last_run ? state->setup.last_run->peak_resident_bytes : 0;
}

static bool fits_in_memory(const struct scheduler *scheduler, const struct step_state *state)
{
	return state->progress.phase == PHASE_BUILT || !scheduler->running ||
	       scheduler->reserved_memory + expected_memory(state) <= scheduler->free_memory;
}

static void start_job(struct scheduler *scheduler, struct step_state *state, unsigned cpu_count)
{
	struct job *job = g_new(struct job, 1);

	*job = (struct job){ scheduler, state, .verifies = state->progress.phase == PHASE_BUILT };
	if (!job->verifies)
		scheduler->reserved_memory += expected_memory(state);
	state->progress.phase = job->verifies ? PHASE_VERIFYING : PHASE_BUILDING;
	state->progress.cpu_count = cpu_count;
	scheduler->running++;
	job->thread = g_thread_new("step", work, job);
}

/* The cores are split among the jobs that can run side by side now, so a lone step gets all. */
static void start_ready_jobs(struct scheduler *scheduler)
{
	const struct build *build = scheduler->build;
	unsigned slots = scheduler->guard_held ? 1 : (unsigned)MAX(build->options->jobs, 1);
	unsigned contenders = scheduler->running;

	for (guint i = 0; i < build->plan->steps->len && contenders < slots; i++)
		contenders += is_ready(scheduler, &build->states[i]);
	for (guint i = 0; i < build->plan->steps->len && scheduler->running < slots; i++) {
		struct step_state *state = &build->states[i];

		if (is_ready(scheduler, state) && fits_in_memory(scheduler, state))
			start_job(scheduler, state, MAX(parallel_cores() / MAX(contenders, 1), 1));
	}
}

static void finish_job(struct scheduler *scheduler, struct job *job)
{
	struct step_state *state = job->state;

	g_thread_join(job->thread);
	scheduler->running--;
	if (!job->verifies)
		scheduler->reserved_memory -= expected_memory(state);
	if (job->error) {
		state->progress.phase = PHASE_FAILED;
		scheduler->stopping |=
			!state->step->settings.optional && !scheduler->build->options->keep_going;
		step_report_failed(scheduler->build, state, job->error);
		scheduler_skip_dependents(scheduler->build);
	} else if (job->verifies || state->output->is_staging ||
		   state->step->role == STEP_SUPPORT) {
		state->progress.phase = PHASE_DONE;
		step_report_done(state);
	} else {
		state->progress.phase = PHASE_BUILT;
	}
	g_clear_error(&job->error);
	g_free(job);
}

static void run_until_idle(struct scheduler *scheduler)
{
	for (;;) {
		if (!scheduler->stopping && !cancel_signal())
			start_ready_jobs(scheduler);
		if (!scheduler->running)
			break;
		finish_job(scheduler, g_async_queue_pop(scheduler->finished));
	}
	for (guint i = 0; i < scheduler->build->plan->steps->len; i++)
		g_clear_pointer(&scheduler->build->states[i].progress.foresight, foresight_end);
}

static bool any_in_phase(const struct build *build, enum step_phase phase)
{
	for (guint i = 0; i < build->plan->steps->len; i++)
		if (build->states[i].progress.phase == phase)
			return true;
	return false;
}

static bool run_guarded_tests(struct scheduler *scheduler, GError **error)
{
	struct host_lock_request request = { .mode = "hold",
					     .command = "pkgtool build --guard-tests",
					     .max_wait_s = LOCK_WAIT_FOREVER };

	if (scheduler->stopping || cancel_signal() || !any_in_phase(scheduler->build, PHASE_BUILT))
		return true;
	g_autoptr(HostLock) lock = host_lock_take(&request, error);

	if (!lock)
		return false;
	scheduler->tests_wait = false;
	scheduler->guard_held = true;
	run_until_idle(scheduler);
	return true;
}

bool scheduler_run(struct build *build, GError **error)
{
	g_autoptr(GAsyncQueue) finished = g_async_queue_new();
	struct scheduler scheduler = { build, finished, .tests_wait = build->options->guard_tests,
				       .free_memory =
					       build->options->jobs > 1 ? memory_available() : 0 };

	run_until_idle(&scheduler);
	if (scheduler.tests_wait && !run_guarded_tests(&scheduler, error))
		return false;
	for (guint i = 0; i < build->plan->steps->len; i++) {
		struct step_state *state = &build->states[i];

		if (state->progress.phase != PHASE_WAITING && state->progress.phase != PHASE_BUILT)
			continue;
		step_report_skipped(state, NULL);
		state->progress.phase = PHASE_SKIPPED;
	}
	return true;
}
