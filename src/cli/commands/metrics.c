#include <math.h>
#include <unistd.h>

#include "base/report.h"
#include "base/str.h"
#include "cli/commands/all.h"
#include "cli/frame/print.h"
#include "run/metrics/compare.h"
#include "run/metrics/record.h"
#include "run/metrics/summary_files.h"

static const struct option_spec options[] = {
	{ "scores", 0, OPTION_TEXT, "FILE",
	  "Take scores from a JSON object of stage names and numbers" },
	OPTION_JSON,
	{ 0 },
};

static struct summary *load(const char *folder, const char *scores, GError **error)
{
	g_autoptr(json_t) record = record_load(folder, error);

	if (!record || (scores && !record_add_scores(record, scores, error)))
		return NULL;
	int status = (int)json_get_int(json_object_get(record, "result"), "exit_status");
	struct summary *summary = summary_new(folder, record, error);

	if (summary && status)
		report_warning("%s: its command failed, with exit status %d", folder, status);
	return summary;
}

static void print_summary(const struct summary *summary)
{
	g_autoptr(GPtrArray) notes = json_to_strings(json_object_get(summary->record, "notes"));
	g_autoptr(GPtrArray) rows = summary_table(summary);
	g_autoptr(Table) table = table_new();

	for (guint i = 0; i < notes->len; i++)
		report_info("note: %s", (const char *)notes->pdata[i]);
	for (guint i = 0; i < rows->len; i++)
		table_add(table, strings_vector(rows->pdata[i]));
	table_print(table);
}

static int summarise(const struct args *args, GError **error)
{
	const char *folder = args_operand(args, 0), *scores = args_text(args, "scores");
	g_autoptr(Summary) summary = load(folder, scores, error);

	if (!summary || (scores && !record_save(folder, summary->record, error)))
		return COMMAND_ERROR;
	/* Somebody else's results can still be read. */
	if (access(folder, W_OK) < 0)
		report_warning("%s is read-only, so its summary files stay as they are", folder);
	else if (!summary_write(summary, folder, error))
		return COMMAND_ERROR;
	g_autoptr(json_t) json = summary_json(summary);

	if (args_has(args, "json"))
		print_json(json);
	else
		print_summary(summary);
	return EXIT_DONE;
}

static void add_changes(struct table *table, const json_t *row)
{
	g_autofree char *title = summary_row_title(row);

	for (const struct figure *figure = figures; figure->name; figure++) {
		const json_t *pair = json_object_get(json_object_get(row, "figures"), figure->name);

		if (!pair || !figure->title)
			continue;
		double percent = figure_value(pair, "change_percent");
		g_autofree char *before = figure_text(figure, figure_value(pair, "before"));
		g_autofree char *after = figure_text(figure, figure_value(pair, "after"));
		g_autofree char *change =
			isnan(percent) ? g_strdup("-") : g_strdup_printf("%+.1f%%", percent);

		table_add(table, STRV(title, figure->title, before, after, change));
	}
}

static void print_comparison(const struct args *args, const json_t *comparison)
{
	g_autoptr(Table) table = table_new();
	size_t i;
	json_t *row;

	table_add(table,
		  STRV("stage", "figure", args_operand(args, 0), args_operand(args, 1), "change"));
	json_array_foreach(comparison, i, row) {
		const char *side = json_get_text(row, "only_in");
		g_autofree char *title = summary_row_title(row);

		if (side)
			report_warning("'%s' is only in %s", title,
				       args_operand(args, str_equal(side, "after")));
		add_changes(table, row);
	}
	table_print(table);
}

static int compare(const struct args *args, GError **error)
{
	if (args_has(args, "scores"))
		return usage_error(args, error,
				   "--scores takes one folder; add each run's scores first");
	g_autoptr(Summary) before = load(args_operand(args, 0), NULL, error);
	g_autoptr(Summary) after = before ? load(args_operand(args, 1), NULL, error) : NULL;

	if (!after)
		return COMMAND_ERROR;
	g_autoptr(json_t) comparison = summaries_compare(before, after);

	if (args_has(args, "json"))
		print_json(comparison);
	else
		print_comparison(args, comparison);
	return EXIT_DONE;
}

static int run(const struct args *args, GError **error)
{
	return args_operand(args, 1) ? compare(args, error) : summarise(args, error);
}

const struct command cmd_metrics = {
	.name = "metrics",
	.operands = "DIR [DIR]",
	.summary = "Summarise recorded metrics again, or compare two runs",
	.description = "With one folder from `measure`, `build` or `test`, works out each stage's "
		       "figures from "
		       "the monitors' CSV files, prints them, and writes the summaries and "
		       "report.html again. A "
		       "missing file or column is a warning. With two folders, compares them stage "
		       "by stage "
		       "and changes neither.",
	.examples = "pkgtool metrics run\n"
		    "pkgtool metrics run --scores scores.json\n"
		    "pkgtool metrics before after",
	.options = { options },
	.min_operands = 1,
	.max_operands = 2,
	.run = run,
};
