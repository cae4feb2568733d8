#include "run/metrics/csv.h"

#include <math.h>

#include "base/fs.h"
#include "base/str.h"
#include "base/text_file.h"

#define SERIES_MAX_BYTES (256 << 20)
#define SERIES_MAX_CELLS (16 << 20)

void csv_add_text(GString *csv, const char *text)
{
	bool quoted = strpbrk(text, ",;\"\r\n") != NULL;

	if (quoted)
		g_string_append_c(csv, '"');
	if (*text && strchr("=+-@\t\r", *text))
		g_string_append_c(csv, '\'');
	for (; *text; text++)
		g_string_append_len(csv, *text == '"' ? "\"\"" : text, *text == '"' ? 2 : 1);
	g_string_append(csv, quoted ? "\"," : ",");
}

void csv_add_number(GString *csv, double number)
{
	char text[G_ASCII_DTOSTR_BUF_SIZE];

	if (isfinite(number))
		g_string_append(csv, g_ascii_formatd(text, sizeof(text), "%.15g", number));
	g_string_append_c(csv, ',');
}

void csv_end_row(GString *csv)
{
	csv->str[csv->len - 1] = '\n';
}

double rounded(double figure)
{
	return fabs(figure) < 1e9 ? round(figure * 1e6) / 1e6 : round(figure);
}

static char *bare_cell(char *cell)
{
	return g_strstrip(g_strdelimit(cell, "\"", ' '));
}

static void add_row(struct timeseries *series, char *line)
{
	for (guint i = 0; i < series->width; i++) {
		const char *cell = line ? bare_cell(strsep(&line, ",")) : "";
		char *end;
		double number = g_ascii_strtod(cell, &end);

		if (!*cell || *end || !isfinite(number)) {
			series->bad_cells += *cell != '\0';
			number = NAN;
		}
		g_array_append_val(series->cells, number);
	}
	series->rows++;
}

struct timeseries *timeseries_read(const char *path, GError **error)
{
	g_autofree char *text = text_read(path, SERIES_MAX_BYTES, error);

	if (!text)
		return NULL;
	char *rest = text;
	g_autoptr(Timeseries) series = g_new0(struct timeseries, 1);

	series->columns = g_strsplit(strsep(&rest, "\n"), ",", -1);
	series->cells = g_array_new(false, false, sizeof(double));
	for (; series->columns[series->width]; series->width++)
		bare_cell(series->columns[series->width]);
	while (rest) {
		char *line = g_strstrip(strsep(&rest, "\n"));

		if (series->cells->len + series->width > SERIES_MAX_CELLS)
			return or_null(fail(error, ERR_INVALID, "%s has more than %d cells", path,
					    SERIES_MAX_CELLS));
		if (*line)
			add_row(series, line);
	}
	return g_steal_pointer(&series);
}

int timeseries_column(const struct timeseries *series, const char *name)
{
	for (guint i = 0; i < series->width; i++)
		if (str_equal(series->columns[i], name))
			return (int)i;
	return -1;
}

double timeseries_cell(const struct timeseries *series, guint row, int column)
{
	return column < 0 ? NAN
			  : g_array_index(series->cells, double, row * series->width + column);
}

void timeseries_free(struct timeseries *series)
{
	if (!series)
		return;
	g_strfreev(series->columns);
	g_array_unref(series->cells);
	g_free(series);
}
