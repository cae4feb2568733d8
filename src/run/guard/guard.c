#include "run/guard/guard.h"

#include <fcntl.h>
#include <math.h>
#include <time.h>

#include "base/cancel.h"
#include "base/fs.h"
#include "base/report.h"
#include "base/str.h"
#include "run/guard/load.h"
#include "run/supervisor/procfs.h"

#define LOOK_INTERVAL_S 0.5
#define BUSY_COMMAND_TIMEOUT_S 30

typedef struct guard {
	const struct guard_request *request;
	int log;
	struct load_meter *meter;
	int attempt;
	double waited_s;
	json_t *evidence; /* why the last look found the machine busy; NULL if it did not */
	GError *failure;  /* of a look during the run */
} Guard;

static void guard_clear(struct guard *guard)
{
	fs_close(&guard->log);
	load_meter_free(guard->meter);
	json_decref(guard->evidence);
	g_clear_error(&guard->failure);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Guard, guard_clear)

static bool open_log(struct guard *guard, GError **error)
{
	const char *path = guard->request->log_path;

	if (!path)
		return true;
	if (!fs_make_parent(path, error))
		return false;
	guard->log = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
	return guard->log >= 0 || fail_errno(error, "cannot write %s", path);
}

/* `details` may be NULL. */
static bool log_event(const struct guard *guard, const char *event, json_t *details, GError **error)
{
	if (guard->log < 0)
		return true;
	g_autofree char *now = str_utc_time(time(NULL));
	g_autoptr(json_t) entry =
		json_pack("{ss ss si}", "time", now, "event", event, "attempt", guard->attempt);

	json_object_update(entry, details);
	g_autofree char *json = json_compact(entry);
	g_autofree char *line = g_strconcat(json, "\n", NULL);

	return fs_write_fd(guard->log, line, strlen(line), guard->request->log_path, error);
}

/* Tells the busy command which processes are the guarded command's own. `root` may be 0. */
static GStrv busy_command_environment(pid_t root)
{
	g_autoptr(GArray) tree = processes_tree(root);
	g_autoptr(GPtrArray) pids = strings_new();

	for (guint i = 1; i < tree->len; i++)
		strings_addf(pids, "%d", process_at(tree, i)->pid);
	g_autofree char *list = strings_join(pids, " ");

	return g_environ_setenv(g_get_environ(), "PKGTOOL_GUARD_PIDS", list, true);
}

static bool ask_busy_command(struct guard *guard, pid_t root, GError **error)
{
	g_autoptr(TempDir) folder = temp_dir_new(NULL, error);

	if (!folder)
		return false;
	g_autofree char *log = path_join(folder, "output");
	g_auto(GStrv) env = busy_command_environment(root);
	struct run_request request = {
		.argv = STRV("/bin/sh", "-c", "--", guard->request->busy_command),
		.env = (const char *const *)env,
		.settings = { .launcher = guard->request->command.settings.launcher,
			      .timeout_s = BUSY_COMMAND_TIMEOUT_S,
			      .guard_held = true },
		.log_path = log,
	};
	g_autoptr(RunResult) result = supervise(&request, error);

	if (!result)
		return false;
	g_clear_pointer(&result->log_path, g_free);
	/* A command that gave no answer must not pass for one that said "idle". */
	if (result->outcome != RUN_EXITED)
		return run_check(result, "the busy command", error);
	if (result->status == 0)
		guard->evidence = json_pack("{ss ss*}", "reason", "the busy command exited 0",
					    "output", result->log_tail);
	return true;
}

static json_t *cpu_evidence(double percent, json_t *processes)
{
	g_autoptr(GString) reason = g_string_new(NULL);
	size_t i;
	json_t *process;

	g_string_printf(reason, "other processes used %.0f%% of a core", percent);
	json_array_foreach(processes, i, process)
		g_string_append_printf(reason, "%s %s (pid %d, %d%%)", i ? "," : ":",
				       json_get_text(process, "name"),
				       (int)json_get_int(process, "pid"),
				       (int)json_get_int(process, "cpu_percent"));
	return json_pack("{ss si sO}", "reason", reason->str, "cpu_percent", (int)lround(percent),
			 "processes", processes);
}

/* Sets or clears the evidence. */
static bool look(struct guard *guard, pid_t root, GError **error)
{
	g_autoptr(json_t) processes = NULL;
	double percent = load_meter_read(guard->meter, &processes);

	g_clear_pointer(&guard->evidence, json_decref);
	if (percent > guard->request->busy_percent)
		guard->evidence = cpu_evidence(percent, processes);
	return guard->evidence || !guard->request->busy_command ||
	       ask_busy_command(guard, root, error);
}

static const char *busy_reason(const struct guard *guard)
{
	return json_get_text(guard->evidence, "reason");
}

static bool give_up_waiting(const struct guard *guard, GError **error)
{
	if (!log_event(guard, "gave-up", guard->evidence, error))
		return false;
	return fail(error, ERR_BUSY, "gave up waiting for a quiet machine: %s",
		    guard->evidence ? busy_reason(guard)
				    : "it had not yet been idle for --idle-secs");
}

/* Busy spells are logged as they begin, and the first is also reported. */
static bool note_busy(const struct guard *guard, bool *reported, GError **error)
{
	if (!*reported)
		report_info("waiting for a quiet machine: %s", busy_reason(guard));
	*reported = true;
	return log_event(guard, "busy", guard->evidence, error);
}

static bool wait_for_quiet(struct guard *guard, GError **error)
{
	const struct guard_request *request = guard->request;
	gint64 start = g_get_monotonic_time(), quiet_since = start;
	double pause_s = MIN(request->idle_s, LOOK_INTERVAL_S);
	bool was_busy = false, reported = false;

	while (cancel_sleep(pause_s, error) && look(guard, 0, error)) {
		if (guard->evidence)
			quiet_since = g_get_monotonic_time();
		double missing_s = request->idle_s - seconds_since(quiet_since);
		double waited_s = guard->waited_s + seconds_since(start);

		if (!guard->evidence && missing_s <= 0) {
			guard->waited_s = waited_s;
			return true;
		}
		if (guard->evidence && !was_busy && !note_busy(guard, &reported, error))
			return false;
		if (request->max_wait_s >= 0 && waited_s >= request->max_wait_s)
			return give_up_waiting(guard, error);
		was_busy = guard->evidence != NULL;
		pause_s = was_busy ? LOOK_INTERVAL_S : MIN(missing_s, LOOK_INTERVAL_S);
	}
	return false;
}

static bool stays_quiet(pid_t root, void *data)
{
	struct guard *guard = data;

	return look(guard, root, &guard->failure) && !guard->evidence;
}

/* Leaves evidence if the run is void. */
static struct run_result *attempt(struct guard *guard, GError **error)
{
	struct run_request request = guard->request->command;

	request.watcher = stays_quiet;
	request.watcher_data = guard;
	request.watcher_interval_s = LOOK_INTERVAL_S;
	if (!wait_for_quiet(guard, error) || !log_event(guard, "start", NULL, error))
		return NULL;
	g_autoptr(RunResult) result = supervise(&request, error);

	if (!result || (guard->failure && !fail_with(error, &guard->failure)))
		return NULL;
	if (!guard->evidence && result->outcome != RUN_NOT_STARTED && !look(guard, 0, error))
		return NULL;
	g_autoptr(json_t) details =
		guard->evidence ? json_incref(guard->evidence) : run_result_json(result);

	if (!log_event(guard, guard->evidence ? "void" : "done", details, error))
		return NULL;
	return g_steal_pointer(&result);
}

struct run_result *guard_run(const struct guard_request *request, GError **error)
{
	g_auto(Guard) guard = { .request = request, .log = -1, .meter = load_meter_new() };

	if (!open_log(&guard, error))
		return NULL;
	while (guard.attempt++ < request->max_attempts) {
		g_autoptr(RunResult) result = attempt(&guard, error);

		if (!result || !guard.evidence)
			return g_steal_pointer(&result);
		report_warning("attempt %d of %d is void: %s", guard.attempt, request->max_attempts,
			       busy_reason(&guard));
	}
	fail(error, ERR_BUSY, "gave up: other work intruded on every attempt");
	return or_null(fail_hint(error, "raise --max-attempts, or tolerate more with --busy-cpu"));
}
