#include "run/supervisor/run.h"

#include <poll.h>
#include <signal.h>
#include <time.h>

#include "base/cancel.h"
#include "base/report.h"
#include "base/str.h"
#include "run/sandbox/sandbox.h"
#include "run/supervisor/procfs.h"

#define NEVER G_MAXINT64

/* Between asking processes to end and killing them. */
#define GRACE_S 3.0
/* For what the child leaves behind to end by itself, such as a `tee` with lines in hand. */
#define LINGER_S 0.2

/* Sampling may take this share of one core. */
#define SAMPLING_SHARE 0.004
#define SHORTEST_SAMPLE_GAP_S 0.005
#define USUAL_SAMPLE_GAP_S 0.05
#define LONGEST_SAMPLE_GAP_S 1.0
#define LONGEST_GAP_UNDER_LIMIT_S 0.1

static gint64 in_seconds(double seconds)
{
	return g_get_monotonic_time() + (gint64)(MIN(seconds, 1e9) * G_USEC_PER_SEC);
}

/* True, once, when the time has come. */
static bool take_if_due(gint64 *when)
{
	if (*when > g_get_monotonic_time())
		return false;
	*when = NEVER;
	return true;
}

static void signal_tree(struct run *run, int signal)
{
	g_autoptr(GArray) tree = processes_tree(run->keeper.pid);

	/* A sandbox ends with its child. If it ended first, the child would get no time to tidy up.
	 */
	for (guint i = tree->len; run->request->settings.sandbox && i-- > 1;)
		if (str_equal(process_at(tree, i)->name, SANDBOX_PROGRAM))
			g_array_remove_index(tree, i);
	processes_signal(tree, signal);
	run->kill_at = MIN(run->kill_at, in_seconds(GRACE_S));
}

static void stop(struct run *run, enum run_outcome reason, int signal)
{
	if (run->stopping)
		return;
	run->stopping = true;
	run->stop_reason = reason;
	run->watch_at = NEVER;
	signal_tree(run, signal);
}

static double thread_cpu_s(void)
{
	struct timespec spent;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &spent);
	return (double)spent.tv_sec + (double)spent.tv_nsec / 1e9;
}

/* Dense at the start of a run or stage, which may be short, and then as sparse as its cost asks. */
static double sample_gap(const struct run *run, double cost_s)
{
	double age_s = seconds_since(run->started);
	double longest = run->memory.limit ? LONGEST_GAP_UNDER_LIMIT_S : LONGEST_SAMPLE_GAP_S;
	double affordable = CLAMP(cost_s / SAMPLING_SHARE, USUAL_SAMPLE_GAP_S, longest);

	if (run->observer)
		run->observer->stage_age(run->observer, &age_s);
	return CLAMP(age_s / 3, SHORTEST_SAMPLE_GAP_S, affordable);
}

static void sample(struct run *run)
{
	double cpu_before = thread_cpu_s();

	g_clear_pointer(&run->tree, g_array_unref);
	run->tree = processes_tree(run->keeper.pid);
	if (!memory_watch_sample(&run->memory, run->tree))
		keeper_kill_tree(&run->keeper);
	run->sample_at = in_seconds(sample_gap(run, thread_cpu_s() - cpu_before));
}

/* Reads the stage lines too, so the tree is sampled at the edges of each stage. */
static bool record(struct run *run)
{
	if (!run->observer->update(run->observer, run->tree, run->memory.current, &run->failure))
		return false;
	run->sample_at = MIN(run->sample_at, in_seconds(sample_gap(run, LONGEST_SAMPLE_GAP_S)));
	return true;
}

/* Without the keeper we can only end what we know of. */
static void mourn_keeper(struct run *run)
{
	if (run->memory.cgroup)
		cgroup_kill(run->memory.cgroup);
	if (run->tree)
		processes_signal(run->tree, SIGKILL);
	run->ending =
		(struct keeper_report){ KEEPER_CHILD_ENDED, SIGKILL, seconds_since(run->started) };
}

static void hear_keeper(struct run *run)
{
	struct keeper_report report = keeper_read(&run->keeper);

	run->ended = report.news != KEEPER_CHILD_ENDED;
	if (report.news == KEEPER_LOST) {
		mourn_keeper(run);
	} else if (report.news == KEEPER_TREE_ENDED) {
		run->usage = report;
	} else {
		run->ending = report;
		run->timeout_at = NEVER;
		run->term_at = in_seconds(LINGER_S);
	}
}

static void keep_appointments(struct run *run)
{
	const struct run_request *request = run->request;

	if (take_if_due(&run->timeout_at))
		stop(run, RUN_TIMED_OUT, SIGTERM);
	if (take_if_due(&run->term_at))
		signal_tree(run, SIGTERM);
	if (take_if_due(&run->kill_at))
		keeper_kill_tree(&run->keeper);
	if (take_if_due(&run->watch_at)) {
		if (request->watcher(run->keeper.pid, request->watcher_data))
			run->watch_at = in_seconds(request->watcher_interval_s);
		else
			stop(run, RUN_STOPPED, SIGTERM);
	}
}

static int milliseconds_to_wait(const struct run *run)
{
	gint64 times[] = {
		run->sample_at,  run->watch_at,
		run->timeout_at, run->term_at,
		run->kill_at,    run->observer ? run->observer->due(run->observer) : NEVER
	};
	gint64 first = NEVER;

	for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
		first = MIN(first, times[i]);
	return (int)CLAMP((first - g_get_monotonic_time() + 999) / 1000, 0, 60000);
}

/* False after a failure of our own. */
static bool attend_once(struct run *run)
{
	enum {
		KEEPER,
		OUTPUT,
		STAGES,
		CANCEL
	};
	struct pollfd events[] = {
		[KEEPER] = { run->keeper.fd, POLLIN },
		[OUTPUT] = { run->log ? run->log->fd : -1, POLLIN },
		[STAGES] = { run->observer ? run->observer->fd : -1, POLLIN },
		[CANCEL] = { run->stopping ? -1 : cancel_fd(), POLLIN },
	};

	poll(events, G_N_ELEMENTS(events), milliseconds_to_wait(run));
	if (cancel_signal())
		stop(run, RUN_STOPPED, cancel_signal());
	if (events[OUTPUT].revents && !log_capture_pump(run->log, &run->failure))
		return false;
	if (events[KEEPER].revents) {
		hear_keeper(run);
		return true;
	}
	keep_appointments(run);
	if (!events[STAGES].revents && !take_if_due(&run->sample_at) &&
	    !(run->observer && run->observer->due(run->observer) <= g_get_monotonic_time()))
		return true;
	sample(run);
	return !run->observer || record(run);
}

void run_attend(struct run *run)
{
	const struct run_request *request = run->request;
	double timeout_s = request->settings.timeout_s;

	run->started = g_get_monotonic_time();
	run->sample_at = in_seconds(SHORTEST_SAMPLE_GAP_S);
	run->watch_at = request->watcher ? in_seconds(request->watcher_interval_s) : NEVER;
	run->timeout_at = timeout_s > 0 ? in_seconds(timeout_s) : NEVER;
	run->term_at = run->kill_at = NEVER;
	while (!run->ended && attend_once(run))
		continue;
}
