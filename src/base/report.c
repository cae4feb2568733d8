#include "base/report.h"

#include "base/str.h"

static GMutex mutex;
static const struct report_sink *sink;
static GPtrArray *tasks;

void report_set_sink(const struct report_sink *new_sink)
{
	g_mutex_lock(&mutex);
	sink = new_sink;
	if (!tasks)
		tasks = g_ptr_array_new();
	g_mutex_unlock(&mutex);
}

void report_tick(void)
{
	g_mutex_lock(&mutex);
	if (sink)
		sink->tick(tasks);
	g_mutex_unlock(&mutex);
}

static void send_message(enum report_level level, char *owned)
{
	g_mutex_lock(&mutex);
	if (sink)
		sink->message(level, owned);
	g_mutex_unlock(&mutex);
	g_free(owned);
}

void report_info(const char *format, ...)
{
	send_message(REPORT_INFO, STR_FORMAT_ARGS(format));
}

void report_warning(const char *format, ...)
{
	send_message(REPORT_WARNING, STR_FORMAT_ARGS(format));
}

void report_error(const char *format, ...)
{
	send_message(REPORT_ERROR, STR_FORMAT_ARGS(format));
}

struct task *task_begin(const char *format, ...)
{
	struct task *task = g_new0(struct task, 1);

	task->label = STR_FORMAT_ARGS(format);
	task->started = g_get_monotonic_time();
	g_mutex_lock(&mutex);
	if (tasks)
		g_ptr_array_add(tasks, task);
	g_mutex_unlock(&mutex);
	return task;
}

void task_phase(struct task *task, const char *phase, uint64_t total_bytes)
{
	if (!task)
		return;
	g_mutex_lock(&mutex);
	str_replace(&task->phase, g_strdup(phase));
	task->done_bytes = 0;
	task->total_bytes = total_bytes;
	if (sink)
		sink->phase_began(task);
	g_mutex_unlock(&mutex);
}

void task_progress(struct task *task, uint64_t done_bytes)
{
	if (!task)
		return;
	g_mutex_lock(&mutex);
	task->done_bytes = done_bytes;
	g_mutex_unlock(&mutex);
}

void task_end(struct task *task)
{
	if (!task)
		return;
	g_mutex_lock(&mutex);
	if (tasks)
		g_ptr_array_remove(tasks, task);
	g_mutex_unlock(&mutex);
	report_tick();
	g_free(task->label);
	g_free(task->phase);
	g_free(task);
}

double seconds_since(gint64 start)
{
	return (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
}
