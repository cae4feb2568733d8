#include "run/metrics/timeline.h"

#include <math.h>

#include "base/str.h"

/* A plot's own coordinates. It is stretched to the page, so its labels are HTML beside it. */
#define PLOT_WIDTH 1000
#define PLOT_HEIGHT 100
#define TIME_MARKS 4

static const char page_head[] =
	"<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
	"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	"<meta http-equiv=\"Content-Security-Policy\" "
	"content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
	"<title>Metrics</title>\n<style>\n"
	":root { color-scheme: light dark; font: 15px/1.45 system-ui, sans-serif }\n"
	"body { max-width: 62rem; margin: 1.5rem auto; padding: 0 1rem }\n"
	"h2 { font-size: 1rem; margin: 1.2rem 0 .2rem }\n"
	"small, .axis { font-weight: normal; opacity: .7 }\n"
	"code, li { overflow-wrap: anywhere }\n"
	"svg { display: block; width: 100%; height: 9rem; border: solid #8886; border-width: 1px 0 "
	"}\n"
	"rect { fill: #8882 } .memory { fill: #3b7dd8 } .cpu { fill: #dd8a1e }\n"
	".stages { position: relative; height: 1.8rem }\n"
	".stages div { position: absolute; min-width: 2px; line-height: 1.8rem; overflow: hidden;\n"
	"  white-space: nowrap; text-overflow: ellipsis; text-indent: .3rem; background: "
	"#2e9e6b66;\n"
	"  box-shadow: inset 1px 0 #2e9e6b }\n"
	".axis { display: flex; justify-content: space-between; font-size: .85rem }\n"
	".table { overflow-x: auto; margin-top: 1.5rem } table { border-collapse: collapse }\n"
	"th, td { padding: .25rem .7rem; text-align: right; white-space: nowrap;\n"
	"  border-bottom: 1px solid #8884 }\n"
	"tr > :first-child { text-align: left; padding-left: 0 }\n"
	"</style>\n<h1>Metrics</h1>\n";

/* Like printf, with every string argument escaped. */
G_GNUC_PRINTF(2, 3) static void add(GString *page, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *markup = g_markup_vprintf_escaped(format, arguments);

	va_end(arguments);
	g_string_append(page, markup);
}

#define span_at(spans, index) (&g_array_index(spans, struct stage_span, index))

static double run_length(const struct summary *summary)
{
	double length_s =
		fmax(figure_value(json_object_get(summary->record, "result"), "wall_s"), 0.001);
	size_t i;
	json_t *row;

	json_array_foreach(summary->rows, i, row)
		length_s =
			fmax(length_s, figure_value(row, "start_s") + figure_value(row, "wall_s"));
	return length_s;
}

static void add_outcome(GString *page, const json_t *record)
{
	const json_t *result = json_object_get(record, "result");
	const char *command = json_get_text(record, "command");
	const char *verdict = json_get_text(result, "out_of_memory");

	if (command)
		add(page, "<p><code>%s</code></p>\n", command);
	if (!result)
		return;
	add(page, "<p>Exit status %d", (int)json_get_int(result, "exit_status"));
	if (verdict)
		add(page, "; out of memory: %s", verdict);
	g_string_append(page, ".</p>\n");
}

/* Where a stage lies, in percent of the run. False if that is not known. */
static bool place_stage(const json_t *row, double length_s, double *left, double *width)
{
	*left = figure_value(row, "start_s") / length_s * 100;
	*width = figure_value(row, "wall_s") / length_s * 100;
	return json_get_text(row, "stage") && isfinite(*left + *width);
}

static void add_stage_bar(GString *page, const struct summary *summary, double length_s)
{
	size_t i;
	json_t *row;

	g_string_append(page, "<h2>Timeline</h2>\n<div class=\"stages\">\n");
	json_array_foreach(summary->rows, i, row) {
		g_autofree char *title = summary_row_title(row);
		double left, width;

		if (place_stage(row, length_s, &left, &width))
			add(page,
			    "<div style=\"left: %.2f%%; width: %.2f%%\" title=\"%s\">%s</div>\n",
			    left, width, title, title);
	}
	g_string_append(page, "</div>\n");
}

/* Each column of the plot shows the highest value in its time. Returns the highest of all. */
static double fill_columns(double columns[PLOT_WIDTH], const GArray *spans, double length_s)
{
	double highest = 0;

	for (guint i = 0; i < spans->len; i++) {
		const struct stage_span *span = span_at(spans, i);
		int first = (int)CLAMP(span->from_s / length_s * PLOT_WIDTH, 0, PLOT_WIDTH - 1);
		int last = (int)CLAMP(span->to_s / length_s * PLOT_WIDTH, 0, PLOT_WIDTH - 1);

		for (int x = first; x <= last; x++)
			columns[x] = MAX(columns[x], span->value);
		highest = MAX(highest, span->value);
	}
	return highest;
}

static void add_plot(GString *page, const struct summary *summary, const char *kind,
		     const double columns[PLOT_WIDTH], double top)
{
	double length_s = run_length(summary), left, width;

	add(page,
	    "<svg viewBox=\"0 0 %d %d\" preserveAspectRatio=\"none\" role=\"img\" "
	    "aria-label=\"%s over time\">\n",
	    PLOT_WIDTH, PLOT_HEIGHT, kind);
	for (size_t i = 0; i < json_array_size(summary->rows); i++)
		if (place_stage(json_array_get(summary->rows, i), length_s, &left, &width))
			add(page, "<rect x=\"%.2f%%\" width=\"%.2f%%\" height=\"100%%\"/>\n", left,
			    width);
	add(page, "<path class=\"%s\" d=\"M0 %d", kind, PLOT_HEIGHT);
	for (int x = 0; x < PLOT_WIDTH; x++)
		if (columns[x] != (x ? columns[x - 1] : 0))
			g_string_append_printf(page, "H%dV%.1f", x,
					       PLOT_HEIGHT * (1 - columns[x] / top));
	add(page, "H%dV%dZ\"/>\n</svg>\n<div class=\"axis\">", PLOT_WIDTH, PLOT_HEIGHT);
	for (int mark = 0; mark <= TIME_MARKS; mark++) {
		g_autofree char *time = figure_text(&(struct figure){ .unit = UNIT_SECONDS },
						    length_s * mark / TIME_MARKS);

		add(page, "<span>%s</span>", time);
	}
	g_string_append(page, "</div>\n");
}

static void add_plots(GString *page, const struct summary *summary, double length_s)
{
	double memory[PLOT_WIDTH] = { 0 }, cpu[PLOT_WIDTH] = { 0 };
	double most_bytes = fill_columns(memory, summary->memory, length_s);
	double most_cores = fmax(ceil(fill_columns(cpu, summary->cpu, length_s) * 10) / 10, 1);
	g_autofree char *size = figure_text(&(struct figure){ .unit = UNIT_BYTES }, most_bytes);

	add(page, "<h2>Memory <small>%s%s</small></h2>\n",
	    most_bytes ? "resident, from 0 to " : "no sample was taken", most_bytes ? size : "");
	add_plot(page, summary, "memory", memory, most_bytes);
	add(page, "<h2>CPU <small>cores in use, from 0 to %g</small></h2>\n", most_cores);
	add_plot(page, summary, "cpu", cpu, most_cores);
}

static void add_table(GString *page, const struct summary *summary)
{
	g_autoptr(GPtrArray) table = summary_table(summary);

	g_string_append(page, "<div class=\"table\"><table>\n");
	for (guint i = 0; i < table->len; i++) {
		g_string_append(page, "<tr>");
		for (const char *const *cell = strings_vector(table->pdata[i]); *cell; cell++)
			add(page, i ? "<td>%s</td>" : "<th>%s</th>", *cell);
		g_string_append(page, "</tr>\n");
	}
	g_string_append(page, "</table></div>\n");
}

static void add_notes(GString *page, const json_t *record)
{
	g_autoptr(GPtrArray) notes = json_to_strings(json_object_get(record, "notes"));

	if (!notes->len)
		return;
	g_string_append(page, "<h2>Notes</h2>\n<ul>\n");
	for (guint i = 0; i < notes->len; i++)
		add(page, "<li>%s</li>\n", (const char *)notes->pdata[i]);
	g_string_append(page, "</ul>\n");
}

GString *timeline_page(const struct summary *summary)
{
	GString *page = g_string_new(page_head);
	double length_s = run_length(summary);

	add_outcome(page, summary->record);
	if (summary->staged)
		add_stage_bar(page, summary, length_s);
	add_plots(page, summary, length_s);
	add_table(page, summary);
	add_notes(page, summary->record);
	return g_string_append(page, "</html>\n");
}
