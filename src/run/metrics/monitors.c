#include "run/metrics/monitors.h"

#include <math.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/str.h"
#include "run/metrics/perf.h"
#include "run/supervisor/procfs.h"

static void add(GArray *readings, const char *column, enum reading_kind kind, double value)
{
	struct monitor_reading reading = { .kind = kind, .value = value };

	g_strlcpy(reading.column, column, sizeof(reading.column));
	g_array_append_val(readings, reading);
}

static void add_percent(GArray *readings, const char *column, double part, double whole)
{
	add(readings, column, READING_PERCENT, part);
	g_array_index(readings, struct monitor_reading, readings->len - 1).whole = whole;
}

static void add_if_known(GArray *readings, const char *column, enum reading_kind kind,
			 int64_t value)
{
	if (value >= 0)
		add(readings, column, kind, (double)value);
}

static void read_cpu(const struct subject *subject, GArray *readings)
{
	g_autoptr(GArray) cores = procfs_core_times();

	add(readings, "cpu_s", READING_COUNT, subject->tree ? processes_cpu_s(subject->tree) : 0);
	for (guint i = 0; i < cores->len; i++) {
		const struct core_times *times = &g_array_index(cores, struct core_times, i);
		double busy = times->user + times->system + times->interrupts;
		double all = busy + times->idle + times->iowait + times->steal;
		g_autofree char *column = g_strdup_printf("cpu%d_percent", times->core);

		if (times->core >= 0) {
			add_percent(readings, column, busy, all);
			continue;
		}
		add_percent(readings, "machine_percent", busy, all);
		add_percent(readings, "iowait_percent", times->iowait, all);
		add_percent(readings, "steal_percent", times->steal, all);
	}
}

static void read_memory(const struct subject *subject, GArray *readings)
{
	g_autofree char *machine = procfs_read("/proc/meminfo");

	add(readings, "peak_bytes", READING_LEVEL, subject->peak_bytes);
	add(readings, "resident_bytes", READING_LEVEL, subject->resident_bytes);
	add(readings, "processes", READING_LEVEL,
	    subject->tree ? MAX(subject->tree->len, 1) - 1 : 0);
	add_if_known(readings, "machine_available_bytes", READING_LEVEL,
		     procfs_value(machine, "MemAvailable"));
	add_if_known(readings, "machine_cached_bytes", READING_LEVEL,
		     procfs_value(machine, "Cached"));
}

/* A process's counts include those of the children that it has waited for. */
static void read_io(const struct subject *subject, GArray *readings)
{
	static const char *const columns[][2] = {
		{ "read_bytes", "rchar" },
		{ "write_bytes", "wchar" },
		{ "disk_read_bytes", "read_bytes" },
		{ "disk_write_bytes", "write_bytes" },
	};
	double totals[G_N_ELEMENTS(columns)] = { 0 };

	if (!fs_exists("/proc/self/io"))
		return;
	for (guint i = 0; subject->tree && i < subject->tree->len; i++) {
		g_autofree char *text =
			procfs_read("/proc/%d/io", process_at(subject->tree, i)->pid);

		for (size_t c = 0; text && c < G_N_ELEMENTS(columns); c++)
			totals[c] += (double)procfs_value(text, columns[c][1]);
	}
	for (size_t c = 0; c < G_N_ELEMENTS(columns); c++)
		add(readings, columns[c][0], READING_COUNT, totals[c]);
}

static void read_network(const struct subject *subject G_GNUC_UNUSED, GArray *readings)
{
	enum {
		RECEIVED,
		RECEIVED_PACKETS,
		SENT = 8,
		SENT_PACKETS,
		FIELDS
	};
	g_autofree char *text = procfs_read("/proc/net/dev");
	double outside[FIELDS] = { 0 }, loopback[FIELDS] = { 0 };

	if (!text)
		return;
	for (char *rest = text; rest;) {
		char *numbers = strsep(&rest, "\n");
		const char *device = g_strchug(strsep(&numbers, ":"));
		double *totals = str_equal(device, "lo") ? loopback : outside;

		for (int i = 0; numbers && i < FIELDS; i++)
			totals[i] += g_ascii_strtod(numbers, &numbers);
	}
	add(readings, "received_bytes", READING_COUNT, outside[RECEIVED]);
	add(readings, "sent_bytes", READING_COUNT, outside[SENT]);
	add(readings, "received_packets", READING_COUNT, outside[RECEIVED_PACKETS]);
	add(readings, "sent_packets", READING_COUNT, outside[SENT_PACKETS]);
	add(readings, "loopback_bytes", READING_COUNT, loopback[SENT]);
}

static void read_paging(const struct subject *subject G_GNUC_UNUSED, GArray *readings)
{
	static const char *const columns[][2] = {
		{ "page_faults", "pgfault" },     { "major_faults", "pgmajfault" },
		{ "paged_in_kib", "pgpgin" },     { "paged_out_kib", "pgpgout" },
		{ "swapped_in_pages", "pswpin" }, { "swapped_out_pages", "pswpout" },
	};
	g_autofree char *text = procfs_read("/proc/vmstat");

	for (size_t c = 0; c < G_N_ELEMENTS(columns); c++)
		add_if_known(readings, columns[c][0], READING_COUNT,
			     procfs_value(text, columns[c][1]));
}

static void add_frequency(GArray *readings, long core, double megahertz)
{
	g_autofree char *column = g_strdup_printf("cpu%ld_mhz", core);

	add(readings, column, READING_LEVEL, megahertz);
}

static void read_governed_frequencies(GArray *readings)
{
	for (long core = 0, cores = sysconf(_SC_NPROCESSORS_CONF); core < cores; core++) {
		g_autofree char *folder = g_strdup_printf("/sys/devices/system/cpu/cpu%ld", core);
		int64_t kilohertz = procfs_number(folder, "cpufreq/scaling_cur_freq", NULL);

		if (kilohertz > 0)
			add_frequency(readings, core, (double)kilohertz / 1000);
	}
}

/* Virtual machines seldom have a frequency governor. */
static void read_reported_frequencies(GArray *readings)
{
	g_autofree char *text = procfs_read("/proc/cpuinfo");
	char *at = text;

	for (long core = 0; at && (at = strstr(at, "\ncpu MHz")) && (at = strchr(at, ':')); core++)
		add_frequency(readings, core, g_ascii_strtod(at + 1, &at));
}

static void read_frequency(const struct subject *subject G_GNUC_UNUSED, GArray *readings)
{
	double total = 0;

	read_governed_frequencies(readings);
	if (!readings->len)
		read_reported_frequencies(readings);
	for (guint i = 0; i < readings->len; i++)
		total += g_array_index(readings, struct monitor_reading, i).value;
	if (readings->len)
		add(readings, "mean_mhz", READING_LEVEL, total / readings->len);
}

static void read_perf(const struct subject *subject, GArray *readings)
{
	for (guint i = 0; subject->perf && i < subject->perf->len; i++) {
		const struct perf_counter *counter =
			&g_array_index(subject->perf, struct perf_counter, i);

		add(readings, counter->name, READING_COUNT, perf_count(counter));
	}
}

const struct monitor monitors[MONITOR_COUNT] = {
	{ "cpu", read_cpu },         { "memory", read_memory }, { "io", read_io },
	{ "network", read_network }, { "paging", read_paging }, { "frequency", read_frequency },
	{ "perf", read_perf },
};
