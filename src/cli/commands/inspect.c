#include "base/str.h"
#include "cli/commands.h"
#include "cli/frame/print.h"
#include "conda/provenance.h"
#include "query/summary.h"

#define FILES_SHOWN 40

/* index.json's timestamp is in seconds in old packages, and in milliseconds since. */
#define LAST_TIMESTAMP_IN_SECONDS 253402300799

/* Adds nothing if there is no value. */
static void add_fact(struct table *table, const char *label, const char *value)
{
	if (!str_empty(value))
		table_add(table, STRV(label, value));
}

static void add_list(struct table *table, const char *label, const json_t *list)
{
	g_autoptr(GPtrArray) values = json_to_strings(list);

	for (guint i = 0; i < values->len; i++)
		add_fact(table, i == 0 ? label : "", values->pdata[i]);
}

static void add_size(struct table *table, const char *label, const json_t *bytes)
{
	g_autofree char *text = bytes ? str_size(json_integer_value(bytes)) : NULL;

	add_fact(table, label, text);
}

static void add_time(struct table *table, json_int_t timestamp)
{
	json_int_t seconds = timestamp > LAST_TIMESTAMP_IN_SECONDS ? timestamp / 1000 : timestamp;
	bool is_sane = seconds > 0 && seconds <= LAST_TIMESTAMP_IN_SECONDS;
	g_autofree char *text = is_sane ? str_utc_time(seconds) : NULL;

	add_fact(table, "timestamp", text);
}

static void add_source(struct table *table, const struct provenance_source *source)
{
	g_autofree char *url = source->url ? str_redact(source->url) : NULL;
	g_autofree char *headline = g_strdup_printf("%s %s%s", source->name, source->commit,
						    source->dirty ? " (dirty)" : "");
	json_t *item;
	size_t i;

	add_fact(table, "upstream", headline);
	add_fact(table, "  url", url);
	add_fact(table, "  describe", source->describe);
	add_fact(table, "  committed", source->committed_at);
	add_fact(table, "  pinned by", source->via);
	json_array_foreach(source->patches, i, item)
		add_fact(table, "  patch", json_get_text(item, "file"));
	json_array_foreach(source->submodules, i, item) {
		g_autofree char *text = g_strjoin(" ", json_get_text(item, "path"),
						  json_get_text(item, "commit"), NULL);

		add_fact(table, "  submodule", text);
	}
}

static void add_provenance(struct table *table, const json_t *provenance)
{
	const json_t *builder = json_object_get(provenance, "builder");
	g_autofree char *tool = g_strjoin(" ", json_get_text(builder, "name"),
					  json_get_text(builder, "version"), NULL);
	struct provenance_source source;

	add_fact(table, "built by", tool);
	for (size_t i = 0; provenance_source_at(provenance, i, &source); i++)
		add_source(table, &source);
	if (!provenance)
		add_fact(table, "upstream", "no provenance record; ask `pkgtool which-commit`");
}

static void add_requirements(struct table *table, const json_t *summary)
{
	const json_t *index = json_object_get(summary, "index");
	const json_t *noarch = json_object_get(json_object_get(summary, "link"), "noarch");
	const char *kind;
	json_t *specs;

	add_list(table, "depends", json_object_get(index, "depends"));
	add_list(table, "constrains", json_object_get(index, "constrains"));
	json_object_foreach(json_object_get(summary, "run_exports"), kind, specs) {
		g_autofree char *label = g_strconcat("exports ", kind, NULL);

		add_list(table, label, specs);
	}
	add_list(table, "entry points", json_object_get(noarch, "entry_points"));
}

static void print_facts(const json_t *summary)
{
	const json_t *index = json_object_get(summary, "index");
	const json_t *about = json_object_get(summary, "about");
	g_autoptr(Table) table = table_new();

	for (const char *const *key =
		     STRV("name", "version", "build", "subdir", "noarch", "license");
	     *key; key++)
		add_fact(table, *key, json_get_text(index, *key));
	add_fact(table, "summary", json_get_text(about, "summary"));
	add_fact(table, "home", json_get_text(about, "home"));
	add_time(table, json_get_int(index, "timestamp"));
	add_size(table, "size", json_object_get(summary, "size"));
	add_size(table, "installed", json_object_get(summary, "installed_size"));
	add_fact(table, "sha256", json_get_text(summary, "sha256"));
	add_requirements(table, summary);
	add_provenance(table, json_object_get(summary, "provenance"));
	table_print(table);
}

static void add_file(struct table *table, const json_t *entry)
{
	bool is_link = str_equal(json_get_text(entry, "path_type"), "softlink");
	bool holds_prefix = json_get_text(entry, "prefix_placeholder");
	g_autofree char *size = str_size(json_get_int(entry, "size_in_bytes"));
	g_autofree char *note = g_strdup_printf("holds the prefix (%s)",
						json_get_text(entry, "file_mode") ?: "text");

	table_add(table, STRV("", json_get_text(entry, "_path"), is_link ? "link" : size,
			      holds_prefix ? note : NULL));
}

static void print_files(const json_t *paths, bool all)
{
	size_t count = json_array_size(paths), shown = all ? count : MIN(count, FILES_SHOWN);
	g_autoptr(Table) table = table_new();

	print_line("\n%zu file%s", count, count == 1 ? "" : "s");
	for (size_t i = 0; i < shown; i++)
		add_file(table, json_array_get(paths, i));
	table_print(table);
	if (shown < count)
		print_line("  and %zu more, which --files lists", count - shown);
}

static int run(const struct args *args, GError **error)
{
	g_autoptr(json_t) summary = package_summary(args_operand(args, 0), error);

	if (!summary)
		return COMMAND_ERROR;
	if (args_has(args, "json")) {
		print_json(summary);
		return EXIT_DONE;
	}
	print_facts(summary);
	print_files(json_object_get(summary, "paths"), args_has(args, "files"));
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
		"extracted to, or a URL. Of a remote .conda, only the metadata is fetched.",
	.examples = "pkgtool inspect output/linux-64/demo-1.0-hb0f4dca_0.conda\n"
		    "pkgtool inspect --json demo-1.0-hb0f4dca_0.conda | jq .index.depends",
	.options = { options },
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
