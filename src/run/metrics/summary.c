#include "run/metrics/summary.h"

#include <math.h>

#include "base/fs.h"
#include "base/report.h"
#include "base/str.h"
#include "run/metrics/csv.h"
#include "run/metrics/monitors.h"

const struct figure figures[] = {
	{ "score", "score", UNIT_NONE },
	{ "wall_s", "wall", UNIT_SECONDS },
	{ "cpu_s", "CPU", UNIT_SECONDS, FIGURE_SUM, "cpu", "cpu_s" },
	{ "cpu_percent", "CPU use", UNIT_PERCENT },
	{ "peak_memory_bytes", "peak memory", UNIT_BYTES, FIGURE_MAX, "memory", "peak_bytes" },
	{ "mean_memory_bytes", NULL, UNIT_BYTES, FIGURE_MEAN, "memory", "resident_bytes" },
	{ "machine_cpu_percent", NULL, UNIT_PERCENT, FIGURE_MEAN, "cpu", "machine_percent" },
	{ "read_bytes", "read", UNIT_BYTES, FIGURE_SUM, "io", "read_bytes" },
	{ "write_bytes", "written", UNIT_BYTES, FIGURE_SUM, "io", "write_bytes" },
	{ "disk_read_bytes", NULL, UNIT_BYTES, FIGURE_SUM, "io", "disk_read_bytes" },
	{ "disk_write_bytes", NULL, UNIT_BYTES, FIGURE_SUM, "io", "disk_write_bytes" },
	{ "network_received_bytes", NULL, UNIT_BYTES, FIGURE_SUM, "network", "received_bytes" },
	{ "network_sent_bytes", NULL, UNIT_BYTES, FIGURE_SUM, "network", "sent_bytes" },
	{ "page_faults", NULL, UNIT_NONE, FIGURE_SUM, "paging", "page_faults" },
	{ "major_faults", NULL, UNIT_NONE, FIGURE_SUM, "paging", "major_faults" },
	{ "mean_mhz", NULL, UNIT_NONE, FIGURE_MEAN, "frequency", "mean_mhz" },
	{ "instructions", NULL, UNIT_NONE, FIGURE_SUM, "perf", "instructions" },
	{ "cycles", NULL, UNIT_NONE, FIGURE_SUM, "perf", "cycles" },
	{ "cache_misses", NULL, UNIT_NONE, FIGURE_SUM, "perf", "cache_misses" },
	{ "branch_misses", NULL, UNIT_NONE, FIGURE_SUM, "perf", "branch_misses" },
	{ 0 },
};

/* The kernel counts CPU time in hundredths of a second, so a rate over less says nothing. */
#define SHORTEST_RATE_S 0.05

double figure_value(const json_t *row, const char *name)
{
	const json_t *value = json_object_get(row, name);

	return json_is_number(value) ? json_number_value(value) : NAN;
}

char *figure_text(const struct figure *figure, double value)
{
	if (!isfinite(value))
		return g_strdup("-");
	if (figure->unit == UNIT_SECONDS)
		return value < 60 ? g_strdup_printf("%.2fs", value) : str_duration(value);
	if (figure->unit == UNIT_BYTES)
		return str_size((uint64_t)CLAMP(value, 0, 1e19));
	return g_strdup_printf(figure->unit == UNIT_PERCENT ? "%.0f%%" : "%.10g", value);
}

/* A figure that is not known is left out. */
static void set_figure(json_t *row, const char *name, double value)
{
	if (isfinite(value))
		json_object_set_new(row, name,
				    value == round(value) && fabs(value) < 1e15
					    ? json_integer((json_int_t)value)
					    : json_real(rounded(value)));
}

static double aggregate(const struct timeseries *series, int column, const struct figure *figure)
{
	int interval = timeseries_column(series, "interval_s");
	double total = 0, weights = 0, highest = NAN;

	for (guint row = 0; row < series->rows; row++) {
		double value = timeseries_cell(series, row, column);
		double length_s = timeseries_cell(series, row, interval);
		double weight = figure->rule == FIGURE_MEAN && length_s > 0 ? length_s : 1;

		if (isnan(value))
			continue;
		total += value * weight;
		weights += weight;
		highest = fmax(highest, value);
	}
	if (figure->rule == FIGURE_MAX || isnan(highest))
		return highest;
	if (figure->rule == FIGURE_SUM)
		return total;
	return figure->unit == UNIT_BYTES ? round(total / weights)
					  : round(total / weights * 10) / 10;
}

static void add_figures(json_t *row, const struct timeseries *series, const char *monitor,
			const char *path)
{
	for (const struct figure *figure = figures; figure->name; figure++) {
		if (!str_equal(figure->monitor, monitor))
			continue;
		int column = timeseries_column(series, figure->column);

		if (column >= 0)
			set_figure(row, figure->name, aggregate(series, column, figure));
		/* Machines differ in the perf counters that they have. */
		else if (!str_equal(monitor, "perf"))
			report_warning("%s: the column %s is missing, so %s is left out", path,
				       figure->column, figure->name);
	}
	if (series->bad_cells)
		report_warning("%s: skipped %u cells that are not numbers", path,
			       series->bad_cells);
}

/* Without a record, the rows' own times say when a stage ran. */
static void add_times(json_t *row, const struct timeseries *series, const char *path)
{
	int time = timeseries_column(series, "time_s"),
	    interval = timeseries_column(series, "interval_s");

	if (time < 0 || interval < 0)
		report_warning("%s: the column %s is missing", path,
			       time < 0 ? "time_s" : "interval_s");
	if (!series->rows || json_object_get(row, "wall_s"))
		return;
	double start_s = timeseries_cell(series, 0, time) - timeseries_cell(series, 0, interval);

	set_figure(row, "start_s", start_s);
	set_figure(row, "wall_s", timeseries_cell(series, series->rows - 1, time) - start_s);
}

static void add_spans(GArray *spans, const struct timeseries *series, const char *name,
		      bool per_second)
{
	int time = timeseries_column(series, "time_s"),
	    interval = timeseries_column(series, "interval_s");
	int column = timeseries_column(series, name);

	for (guint row = 0; row < series->rows; row++) {
		double end_s = timeseries_cell(series, row, time),
		       length_s = timeseries_cell(series, row, interval);
		struct stage_span span = { end_s - length_s, end_s,
					   timeseries_cell(series, row, column) };

		if (per_second)
			span.value /= MAX(length_s, SHORTEST_RATE_S);
		if (isfinite(span.from_s) && isfinite(span.value))
			g_array_append_val(spans, span);
	}
}

static void add_monitor(struct summary *summary, json_t *row, const char *folder,
			const char *monitor)
{
	g_autofree char *path = g_strdup_printf("%s/%s.csv", folder, monitor);
	g_autoptr(GError) error = NULL;

	if (!json_has_text(json_object_get(summary->record, "monitors"), monitor) &&
	    !fs_exists(path))
		return;
	g_autoptr(Timeseries) series = timeseries_read(path, &error);

	if (!series) {
		report_warning("%s; its figures are missing", error->message);
		return;
	}
	add_figures(row, series, monitor, path);
	add_times(row, series, path);
	if (str_equal(monitor, "memory"))
		add_spans(summary->memory, series, "peak_bytes", false);
	if (str_equal(monitor, "cpu"))
		add_spans(summary->cpu, series, "cpu_s", true);
}

/* The supervisor's own figures for a whole run are exact, where the monitors' are samples. */
static void prefer_result(json_t *row, const json_t *result)
{
	set_figure(row, "wall_s", figure_value(result, "wall_s"));
	for (const char *const *name = STRV("cpu_s", "peak_memory_bytes"); *name; name++)
		set_figure(row, *name, figure_value(result, *name));
}

/* Takes `row`. */
static void add_row(struct summary *summary, json_t *row, const char *folder)
{
	for (size_t i = 0; i < MONITOR_COUNT; i++)
		add_monitor(summary, row, folder, monitors[i].name);
	if (!summary->staged)
		prefer_result(row, json_object_get(summary->record, "result"));
	double wall_s = figure_value(row, "wall_s");

	if (wall_s >= SHORTEST_RATE_S)
		set_figure(row, "cpu_percent",
			   round(figure_value(row, "cpu_s") / wall_s * 1000) / 10);
	json_array_append_new(summary->rows, row);
}

struct summary *summary_new(const char *folder, json_t *record, GError **error)
{
	const char *failure = json_get_text(json_object_get(record, "result"), "launch_failure");
	json_t *stages = json_object_get(record, "stages"), *stage;
	size_t i;

	if (failure)
		return or_null(fail(error, ERR_LAUNCH,
				    "%s has no figures: its command could not start: %s", folder,
				    failure));
	struct summary *summary = g_new(struct summary, 1);

	*summary = (struct summary){ json_incref(record), stages != NULL, json_array(),
				     g_array_new(false, false, sizeof(struct stage_span)),
				     g_array_new(false, false, sizeof(struct stage_span)) };
	json_array_foreach(stages, i, stage) {
		g_autofree char *path = path_join(folder, json_get_text(stage, "folder"));

		add_row(summary, json_copy(stage), path);
	}
	if (!stages)
		add_row(summary, json_pack("{sO*}", "score", json_object_get(record, "score")),
			folder);
	return summary;
}

json_t *summary_json(const struct summary *summary)
{
	json_t *json = json_copy(summary->record);

	json_object_del(json, "score");
	if (summary->staged)
		json_object_set(json, "stages", summary->rows);
	else
		json_object_set(json, "overall", json_array_get(summary->rows, 0));
	return json;
}

bool summary_has(const struct summary *summary, const char *name)
{
	for (size_t i = 0; i < json_array_size(summary->rows); i++)
		if (!isnan(figure_value(json_array_get(summary->rows, i), name)))
			return true;
	return false;
}

char *summary_row_title(const json_t *row)
{
	const char *stage = json_get_text(row, "stage"), *folder = json_get_text(row, "folder");

	if (!stage || str_equal(stage, folder))
		return g_strdup(stage ? stage : "overall");
	return g_strdup_printf("%s (%s)", stage, folder);
}

GPtrArray *summary_table(const struct summary *summary)
{
	GPtrArray *table = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	size_t i, count = json_array_size(summary->rows);
	json_t *row;

	for (i = 0; i <= count; i++)
		g_ptr_array_add(table, strings_new());
	strings_add(table->pdata[0], "stage");
	json_array_foreach(summary->rows, i, row)
		g_ptr_array_add(table->pdata[i + 1], summary_row_title(row));
	for (const struct figure *figure = figures; figure->name; figure++) {
		if (!figure->title || !summary_has(summary, figure->name))
			continue;
		strings_add(table->pdata[0], figure->title);
		json_array_foreach(summary->rows, i, row)
			g_ptr_array_add(table->pdata[i + 1],
					figure_text(figure, figure_value(row, figure->name)));
	}
	return table;
}

void summary_free(struct summary *summary)
{
	if (!summary)
		return;
	json_decref(summary->record);
	json_decref(summary->rows);
	g_array_unref(summary->memory);
	g_array_unref(summary->cpu);
	g_free(summary);
}
