/* How the library tells the user things without printing. Safe from any thread. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum report_level {
	REPORT_INFO,
	REPORT_WARNING,
	REPORT_ERROR, /* a failure that the run outlives */
};

/* A piece of work that gets a progress line. */
typedef struct task {
	char *label;
	char *phase;
	gint64 started; /* monotonic microseconds */
	uint64_t done_bytes, total_bytes;
} Task;

/* The front end. Calls never overlap, and `tasks` holds those that are under way. */
struct report_sink {
	void (*message)(enum report_level level, const char *text);
	void (*phase_began)(const struct task *task);
	void (*tick)(const GPtrArray *tasks);
};

/* Until there is a sink, reports are dropped. */
void report_set_sink(const struct report_sink *sink);

/* Has the sink redraw its progress lines. */
void report_tick(void);

void report_info(const char *format, ...) G_GNUC_PRINTF(1, 2);
void report_warning(const char *format, ...) G_GNUC_PRINTF(1, 2);
void report_error(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Every task function accepts a NULL task. */
struct task *task_begin(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Names what the task does now, and resets its byte count. `total_bytes` is 0 if unknown. */
void task_phase(struct task *task, const char *phase, uint64_t total_bytes);
void task_progress(struct task *task, uint64_t done_bytes);
void task_end(struct task *task);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Task, task_end)

/* Seconds since a g_get_monotonic_time() reading. */
double seconds_since(gint64 start);
