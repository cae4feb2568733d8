#include "run/metrics/perf.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <math.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/str.h"

static const struct event {
	const char *name;
	uint32_t type;
	uint64_t config;
} events[] = {
	{ "instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS },
	{ "cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
	{ "cache_misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES },
	{ "branch_misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES },
	{ "task_clock_ns", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK },
};

/* Counts user code only, which needs no privilege and so means the same for every user. */
static int open_event(const struct event *event)
{
	struct perf_event_attr attributes = {
		.size = sizeof(attributes),
		.type = event->type,
		.config = event->config,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled = 1,
		.inherit = 1,
		.enable_on_exec = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};

	return (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static void close_counter(gpointer counter)
{
	fs_close(&((struct perf_counter *)counter)->fd);
}

GArray *perf_open(GPtrArray *notes)
{
	GArray *counters = g_array_new(false, false, sizeof(struct perf_counter));
	g_autoptr(GPtrArray) missing = strings_new();
	bool forbidden = false;

	g_array_set_clear_func(counters, close_counter);
	for (size_t i = 0; i < G_N_ELEMENTS(events); i++) {
		struct perf_counter counter = { events[i].name, open_event(&events[i]) };

		if (counter.fd >= 0) {
			g_array_append_val(counters, counter);
			continue;
		}
		forbidden |= errno == EACCES || errno == EPERM;
		strings_add(missing, counter.name);
	}
	g_autofree char *names = strings_join(missing, ", ");

	if (missing->len)
		strings_addf(notes, "the perf counters %s are left out: %s", names,
			     forbidden ? "not permitted (see kernel.perf_event_paranoid)"
				       : "unavailable on this machine");
	return counters;
}

double perf_count(const struct perf_counter *counter)
{
	struct {
		uint64_t count, enabled, running;
	} state;

	if (read(counter->fd, &state, sizeof(state)) != sizeof(state))
		return NAN;
	if (!state.running)
		return 0;
	return round((double)state.count * (double)state.enabled / (double)state.running);
}
