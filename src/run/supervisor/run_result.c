#include "run/supervisor/run_result.h"

#include <math.h>
#include <signal.h>

#include "base/str.h"

#define MOST_SIGNALS 64

static const char *const verdict_names[] = { "no", "likely", "confirmed" };

void run_result_free(struct run_result *result)
{
	if (!result)
		return;
	g_free(result->launch_failure);
	g_free(result->largest_process);
	g_free(result->stage);
	g_free(result->full_folder);
	g_free(result->log_path);
	g_free(result->log_tail);
	g_free(result);
}

static char *describe_signal(int number)
{
	static const char *const names[] = {
		[SIGHUP] = "SIGHUP",   [SIGINT] = "SIGINT",   [SIGQUIT] = "SIGQUIT",
		[SIGILL] = "SIGILL",   [SIGTRAP] = "SIGTRAP", [SIGABRT] = "SIGABRT",
		[SIGBUS] = "SIGBUS",   [SIGFPE] = "SIGFPE",   [SIGKILL] = "SIGKILL",
		[SIGSEGV] = "SIGSEGV", [SIGPIPE] = "SIGPIPE", [SIGTERM] = "SIGTERM",
		[SIGXCPU] = "SIGXCPU", [SIGXFSZ] = "SIGXFSZ",
	};
	bool named = (size_t)number < G_N_ELEMENTS(names) && names[number];

	return g_strdup_printf("signal %d (%s)", number,
			       named ? names[number] : g_strsignal(number));
}

/* A shell passes on the signal that killed its command as 128 plus the number. */
static int signal_behind(const struct run_result *result)
{
	int number = result->status - 128;

	return number > 0 && number <= MOST_SIGNALS ? number : 0;
}

static void append_ending(GString *text, const struct run_result *result)
{
	g_autofree char *signal = describe_signal(signal_behind(result));
	g_autofree char *wall = str_duration(result->wall_s);
	g_autofree char *timeout = str_duration(result->timeout_s);
	g_autofree char *in_stage = str_duration(result->stage_s);

	if (result->outcome == RUN_TIMED_OUT)
		g_string_append_printf(text, "timed out (the timeout is %s)", timeout);
	else if (result->outcome == RUN_STOPPED)
		g_string_append(text, "was stopped");
	else if (result->outcome == RUN_SIGNALLED)
		g_string_append_printf(text, "was killed by %s, exit status %d,", signal,
				       result->status);
	else if (signal_behind(result))
		g_string_append_printf(text, "failed with exit status %d, which stands for %s,",
				       result->status, signal);
	else
		g_string_append_printf(text, "failed with exit status %d", result->status);
	g_string_append_printf(text, " after %s", wall);
	if (result->stage)
		g_string_append_printf(text, ", %s into stage '%s'", in_stage, result->stage);
}

static void append_verdict(GString *text, const struct run_result *result)
{
	if (result->oom != OOM_NO)
		g_string_append_printf(text, "\n  out of memory: %s", verdict_names[result->oom]);
	else
		g_string_append(text, "\n  not out of memory");
	if (result->oom_evidence)
		g_string_append_printf(text, " (%s)", result->oom_evidence);
}

static void append_memory(GString *text, const struct run_result *result)
{
	uint64_t limit = result->memory_limit_bytes;
	bool limited = limit && limit <= result->memory_ceiling_bytes;
	g_autofree char *peak = str_size(result->peak_memory_bytes);
	g_autofree char *most = str_size(limited ? limit : result->memory_ceiling_bytes);
	g_autofree char *largest = str_size(result->largest_process_bytes);

	g_string_append_printf(text, "\n  peak memory: %s of the %s %s (measured by %s)", peak,
			       most, limited ? "limit" : "that this machine allows",
			       result->memory_source);
	if (result->largest_process)
		g_string_append_printf(text, "\n  largest process: %s, %s", largest,
				       result->largest_process);
	else
		g_string_append(
			text, "\n  largest process: unknown, as it ended before the first sample");
}

static void append_log(GString *text, const struct run_result *result)
{
	if (result->log_path)
		g_string_append_printf(text, "\n  log: %s%s", result->log_path,
				       result->log_tail ? "" : " (empty)");
	g_auto(GStrv) lines = g_strsplit(result->log_tail ? result->log_tail : "", "\n", -1);

	for (char **line = lines; *line; line++)
		g_string_append_printf(text, "\n  | %s", *line);
}

static bool add_advice(const struct run_result *result, GError **error)
{
	if (result->oom != OOM_NO)
		return fail_hint(
			error,
			"try fewer jobs (-j, or CPU_COUNT in a script), partitions on more "
			"machines (--partition-count), or split the output into smaller steps%s",
			result->memory_limit_bytes ? "; or raise --memory-limit" : "");
	if (result->outcome == RUN_TIMED_OUT)
		return fail_hint(error, "if it was making progress, raise --timeout");
	if (result->status == 128 + SIGKILL)
		return fail_hint(error,
				 "look for what sent the signal: a CI runner's or scheduler's "
				 "time limit, a watchdog, or `kill -9`");
	return false;
}

bool run_check(const struct run_result *result, const char *subject, GError **error)
{
	if (result->status == 0)
		return true;
	g_autoptr(GString) text = g_string_new(subject);

	if (result->outcome == RUN_NOT_STARTED) {
		g_string_append_printf(text,
				       " could not start (launch failure, exit status %d): %s",
				       result->status, result->launch_failure);
		append_log(text, result);
		return fail(error, ERR_LAUNCH, "%s", text->str);
	}
	bool was_killed = signal_behind(result) || result->oom != OOM_NO;

	append_ending(g_string_append_c(text, ' '), result);
	if (was_killed)
		append_verdict(text, result);
	if (was_killed || result->outcome == RUN_TIMED_OUT)
		append_memory(text, result);
	if (result->full_folder)
		g_string_append_printf(text, "\n  no space is left on the disk of %s",
				       result->full_folder);
	append_log(text, result);
	fail(error, ERR_FAILED, "%s", text->str);
	return add_advice(result, error);
}

static void set_seconds(json_t *object, const char *key, double seconds)
{
	json_object_set_new(object, key, json_real(round(seconds * 1e6) / 1e6));
}

static void set_nonzero(json_t *object, const char *key, uint64_t number)
{
	if (number)
		json_object_set_new(object, key, json_integer((json_int_t)number));
}

json_t *run_result_json(const struct run_result *result)
{
	static const char *const outcomes[] = { "exited", "signalled", "timed-out", "not-started",
						"stopped" };
	json_t *record = json_pack("{ss si}", "outcome", outcomes[result->outcome], "exit_status",
				   result->status);

	json_set_text(record, "launch_failure", result->launch_failure);
	if (result->outcome == RUN_NOT_STARTED)
		return record;
	set_seconds(record, "wall_s", result->wall_s);
	set_seconds(record, "cpu_s", result->cpu_s);
	set_nonzero(record, "peak_memory_bytes", result->peak_memory_bytes);
	set_nonzero(record, "peak_resident_bytes", result->peak_resident_bytes);
	set_nonzero(record, "memory_limit_bytes", result->memory_limit_bytes);
	set_nonzero(record, "signal", (uint64_t)result->signal);
	json_set_text(record, "memory_source", result->memory_source);
	json_set_text(record, "stage", result->stage);
	if (signal_behind(result) || result->oom != OOM_NO)
		json_set_text(record, "out_of_memory", verdict_names[result->oom]);
	if (result->status && result->largest_process)
		json_object_set_new(record, "largest_process",
				    json_pack("{so sI}", "command",
					      json_text(result->largest_process), "resident_bytes",
					      (json_int_t)result->largest_process_bytes));
	return record;
}
