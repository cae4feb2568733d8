#include "base/str.h"
#include "cli/commands/all.h"
#include "cli/frame/print.h"
#include "steps/cache/cache_size.h"

static const struct option_spec options[] = {
	{ "trim", 0, OPTION_FLAG, NULL, "Trim it to its cap" },
	{ "max-size", 0, OPTION_SIZE, "SIZE", "Trim it to this size" },
	{ "clear", 0, OPTION_FLAG, NULL, "Remove everything" },
	OPTION_DRY_RUN,
	OPTION_JSON,
	{ 0 },
};

static char *size_of(const json_t *object, const char *key)
{
	return str_size((uint64_t)json_get_int(object, key));
}

static void print_report(const json_t *report, bool dry_run)
{
	g_autoptr(Table) table = table_new();
	g_autofree char *total = size_of(report, "bytes");
	g_autofree char *cap = size_of(report, "cap_bytes");
	g_autofree char *removed = size_of(report, "removed_bytes");
	const char *name;
	json_t *area;

	if (json_get_int(report, "removed_items"))
		print_line("%s %s", dry_run ? "would remove" : "removed", removed);
	json_object_foreach(json_object_get(report, "areas"), name, area) {
		g_autofree char *size = size_of(area, "bytes");
		g_autofree char *items =
			g_strdup_printf("%lld stored", (long long)json_get_int(area, "items"));

		table_add(table, STRV(name, size, items));
	}
	table_print(table);
	print_line("%s in %s, capped at %s", total, json_get_text(report, "path"), cap);
}

static int run(const struct args *args, GError **error)
{
	uint64_t cap;

	if (!cache_cap(&cap, error))
		return COMMAND_ERROR;
	uint64_t target = args_size(args, "max-size", args_has(args, "trim") ? cap : UINT64_MAX);
	g_autoptr(json_t) report =
		cache_trim(args_has(args, "clear") ? 0 : target, args_has(args, "dry-run"), error);

	if (!report)
		return COMMAND_ERROR;
	json_object_set_new(report, "cap_bytes", json_integer((json_int_t)cap));
	if (args_has(args, "json"))
		print_json(report);
	else
		print_report(report, args_has(args, "dry-run"));
	return EXIT_DONE;
}

const struct command cmd_cache = {
	.name = "cache",
	.operands = "",
	.summary = "Show the cache's size, or trim it",
	.description = "What was used least recently goes first. Builds keep the cache under "
		       "$PKGTOOL_CACHE_MAX_SIZE, or "
		       "20 GiB. While a build runs, only finished steps are removed. Removing "
		       "anything loses only time.",
	.examples = "pkgtool cache\npkgtool cache --max-size 2G",
	.options = { options },
	.run = run,
};
