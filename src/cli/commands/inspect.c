#include "base/str.h"
#include "cli/commands/all.h"
#include "cli/frame/print.h"
#include "conda/paths.h"
#include "conda/provenance.h"
#include "conda/site_packages.h"
#include "conda/wheel_as_package.h"
#include "query/summary.h"

#define FILES_SHOWN 40

/* Adds nothing if there is no value. */
static void add_fact(struct table *table, const char *label, const char *value)
{
	if (!str_empty(value))
		table_add(table, STRV(label, value));
}

static void add_list(struct table *table, const char *label, const GPtrArray *values)
{
	for (guint i = 0; i < values->len; i++)
		add_fact(table, i == 0 ? label : "", values->pdata[i]);
}

static void add_size(struct table *table, const char *label, int64_t bytes)
{
	g_autofree char *text = bytes >= 0 ? str_size((uint64_t)bytes) : NULL;

	add_fact(table, label, text);
}

static void add_time(struct table *table, int64_t seconds)
{
	g_autoptr(GDateTime) time = seconds > 0 ? g_date_time_new_from_unix_utc(seconds) : NULL;
	g_autofree char *text = time ? str_utc_time(seconds) : NULL;

	add_fact(table, "timestamp", text);
}

static void add_source(struct table *table, const struct provenance_source *source)
{
	g_autofree char *headline = g_strdup_printf("%s %s%s", source->name, source->commit,
						    source->dirty ? " (dirty)" : "");

	add_fact(table,
		 source->dependency      ? "built against"
		 : source->gives_version ? "version of"
					 : "upstream",
		 headline);
	add_fact(table, "  via", source->dependency);
	add_fact(table, "  url", source->url);
	add_fact(table, "  describe", source->describe);
	add_fact(table, "  committed", source->committed_at);
	add_fact(table, "  pinned by", source->via);
	for (guint i = 0; i < source->patches->len; i++) {
		const struct provenance_patch *patch = source->patches->pdata[i];

		add_fact(table, "  patch", patch->file);
	}
	for (guint i = 0; i < source->submodules->len; i++) {
		const struct provenance_submodule *submodule = source->submodules->pdata[i];
		g_autofree char *text = g_strjoin(" ", submodule->path, submodule->commit, NULL);

		add_fact(table, "  submodule", text);
	}
}

static void add_provenance(struct table *table, const struct provenance *provenance)
{
	if (!provenance) {
		add_fact(table, "upstream", "no provenance record; ask `pkgtool which-commit`");
		return;
	}
	add_fact(table, "built by", provenance->builder);
	add_fact(table, "sandboxed", provenance->sandboxed ? "yes" : NULL);
	for (guint i = 0; i < provenance->sources->len; i++)
		add_source(table, provenance->sources->pdata[i]);
	for (guint i = 0; i < provenance->indirect->len; i++)
		add_source(table, provenance->indirect->pdata[i]);
}

static void add_requirements(struct table *table, const struct package_summary *summary)
{
	g_autoptr(GPtrArray) entry_points = package_info_entry_points(summary->info, NULL);
	g_autoptr(GPtrArray) of_wheel =
		json_to_strings(json_object_get(summary->index->stored, WHEEL_REQUIRES_DIST));
	const char *kind;
	json_t *listed;

	add_list(table, "depends", of_wheel->len ? of_wheel : summary->index->depends);
	add_fact(table, "python", json_get_text(summary->index->stored, WHEEL_REQUIRES_PYTHON));
	add_list(table, "constrains", summary->index->constrains);
	json_object_foreach(json_object_get(summary->files, "run_exports"), kind, listed) {
		g_autofree char *label = g_strconcat("exports ", kind, NULL);
		g_autoptr(GPtrArray) specs = json_to_strings(listed);

		add_list(table, label, specs);
	}
	add_list(table, "entry points", entry_points);
}

static void print_facts(const struct package_summary *summary)
{
	const struct package_record *index = summary->index;
	const json_t *about = json_object_get(summary->files, "about");
	g_autoptr(Table) table = table_new();

	add_fact(table, "name", index->name);
	add_fact(table, "version", index->version);
	add_fact(table, "build", index->build);
	add_fact(table, "subdir", index->subdir);
	add_fact(table, "noarch", index->noarch);
	add_fact(table, "license", index->license);
	add_fact(table, "summary", json_get_text(about, "summary"));
	add_fact(table, "home", json_get_text(about, "home"));
	add_time(table, package_record_seconds(index));
	add_size(table, "size", summary->size);
	add_size(table, "installed", (int64_t)summary->installed_size);
	add_fact(table, "sha256", summary->sha256);
	add_requirements(table, summary);
	add_provenance(table, summary->provenance);
	table_print(table);
}

static void add_file(struct table *table, const struct package_path *entry)
{
	g_autofree char *size = str_size((uint64_t)MAX(entry->size, 0));
	g_autofree char *note =
		g_strdup_printf("holds the prefix (%s)", entry->file_mode ?: "text");

	table_add(table, STRV("", entry->path, str_equal(entry->type, "softlink") ? "link" : size,
			      entry->placeholder ? note : NULL));
}

static void print_files(const GPtrArray *paths, bool all)
{
	size_t count = paths->len, shown = all ? count : MIN(count, FILES_SHOWN);
	g_autoptr(Table) table = table_new();

	print_line("\n%zu file%s", count, count == 1 ? "" : "s");
	for (size_t i = 0; i < shown; i++)
		add_file(table, paths->pdata[i]);
	table_print(table);
	if (shown < count)
		print_line("  and %zu more, which --files lists", count - shown);
}

static int show_environment(const struct args *args, GError **error)
{
	g_autoptr(GPtrArray) summaries =
		package_summaries_of_environment(args_operand(args, 0), error);
	g_autoptr(json_t) list = json_array();

	if (!summaries)
		return COMMAND_ERROR;
	for (guint i = 0; i < summaries->len; i++) {
		const struct package_summary *summary = summaries->pdata[i];

		if (args_has(args, "json")) {
			json_array_append_new(list, package_summary_json(summary));
			continue;
		}
		if (i)
			print_line("%s", "");
		print_facts(summary);
		if (args_has(args, "files"))
			print_files(summary->paths, true);
	}
	if (args_has(args, "json"))
		print_json(list);
	return EXIT_DONE;
}

static int run(const struct args *args, GError **error)
{
	if (prefix_is_virtual_environment(args_operand(args, 0)))
		return show_environment(args, error);
	g_autoptr(PackageSummary) summary = package_summary_read(args_operand(args, 0), error);

	if (!summary)
		return COMMAND_ERROR;
	if (args_has(args, "json")) {
		print_json_new(package_summary_json(summary));
		return EXIT_DONE;
	}
	print_facts(summary);
	print_files(summary->paths, args_has(args, "files"));
	return EXIT_DONE;
}

static const struct option_spec options[] = {
	{ "files", 0, OPTION_FLAG, NULL, "List every file, not only the first 40" },
	OPTION_JSON,
	{ 0 },
};

const struct command cmd_inspect = {
	.name = "inspect",
	.operands = "PACKAGE",
	.summary = "Show what a package holds",
	.description =
		"Shows a package's name, requirements, upstream commits and files. PACKAGE is "
		"a .conda or .tar.bz2 file from any builder, the folder that one was "
		"extracted to, a wheel, an installed .dist-info, or a URL. Of a remote .conda or "
		"wheel, only the metadata is fetched.\n\n"
		"For a virtual environment, it shows each wheel there that records its commits.",
	.examples = "pkgtool inspect output/linux-64/demo-1.0-hb0f4dca_0.conda\n"
		    "pkgtool inspect --json demo-1.0-hb0f4dca_0.conda | jq .index.depends",
	.options = { options },
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
