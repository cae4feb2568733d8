#include "run/metrics/summary_files.h"

#include <math.h>

#include "base/fs.h"
#include "run/metrics/csv.h"
#include "run/metrics/record.h"
#include "run/metrics/timeline.h"

static bool write_text(const char *folder, const char *name, const GString *text, GError **error)
{
	g_autofree char *path = path_join(folder, name);

	return atomic_write(path, text->str, text->len, 0, error);
}

static bool write_overall(const json_t *row, const char *root, GError **error)
{
	const char *subfolder = json_get_text(row, "folder");
	g_autofree char *folder = path_join(root, subfolder);
	g_autoptr(GString) csv = g_string_new(NULL);
	g_autoptr(GString) values = g_string_new(NULL);

	if (subfolder && g_file_test(folder, G_FILE_TEST_IS_SYMLINK))
		return fail(error, ERR_FAILED, "cannot write in %s: it is a link", folder);
	for (const struct figure *figure = figures; figure->name; figure++) {
		double value = figure_value(row, figure->name);

		if (!isnan(value)) {
			csv_add_text(csv, figure->name);
			csv_add_number(values, value);
		}
	}
	if (csv->len) {
		csv_end_row(csv);
		csv_end_row(g_string_append(csv, values->str));
	}
	return write_text(folder, OVERALL_FILE, csv, error);
}

static GString *stages_csv(const struct summary *summary)
{
	GString *csv = g_string_new("stage,");
	g_autoptr(GPtrArray) columns = g_ptr_array_new();
	size_t i;
	json_t *row;

	for (const struct figure *figure = figures; figure->name; figure++) {
		if (figure->title || summary_has(summary, figure->name)) {
			g_ptr_array_add(columns, (gpointer)figure->name);
			csv_add_text(csv, figure->name);
		}
	}
	g_string_append(csv, "start_s,stopped,folder\n");
	json_array_foreach(summary->rows, i, row) {
		csv_add_text(csv, json_get_text(row, "stage"));
		for (guint c = 0; c < columns->len; c++)
			csv_add_number(csv, figure_value(row, columns->pdata[c]));
		csv_add_number(csv, figure_value(row, "start_s"));
		csv_add_text(csv,
			     json_is_false(json_object_get(row, "stopped")) ? "false" : "true");
		csv_add_text(csv, json_get_text(row, "folder"));
		csv_end_row(csv);
	}
	return csv;
}

static bool write_stages(const struct summary *summary, const char *folder, GError **error)
{
	g_autoptr(GString) csv = stages_csv(summary);
	g_autofree char *json_path = path_join(folder, STAGES_JSON_FILE);

	return write_text(folder, STAGES_CSV_FILE, csv, error) &&
	       json_write(json_path, summary->rows, 0, error);
}

bool summary_write(const struct summary *summary, const char *folder, GError **error)
{
	g_autoptr(GString) page = timeline_page(summary);

	for (size_t i = 0; i < json_array_size(summary->rows); i++)
		if (!write_overall(json_array_get(summary->rows, i), folder, error))
			return false;
	return (!summary->staged || write_stages(summary, folder, error)) &&
	       write_text(folder, REPORT_FILE, page, error);
}
