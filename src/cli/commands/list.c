#include "base/str.h"
#include "cli/commands/all.h"
#include "cli/commands/channel_options.h"
#include "cli/frame/print.h"
#include "conda/platform.h"

static const struct option_spec options[] = {
	{ "label", 0, OPTION_TEXT, "LABEL", "Only the sets on this label" },
	{ "series", 0, OPTION_TEXT, "NAME", "Only the sets of this series" },
	{ "all", 'a', OPTION_FLAG, NULL, "Also the sets that were pruned" },
	OPTION_JSON,
	{ 0 },
};

static char *describe_packages(const struct set *set)
{
	g_autoptr(GPtrArray) names = set_names(set);

	return strings_join(names, " ");
}

static char *describe_state(const struct ledger_entry *entry)
{
	GString *text = g_string_new(entry_state_name(entry->state));
	g_autofree char *missing = strings_join(entry->set->missing, ", ");

	if (!entry->set->complete)
		g_string_append_printf(text, ", incomplete: missing %s",
				       *missing ? missing : "an output");
	if (entry->reason)
		g_string_append_printf(text, " (%s)", entry->reason);
	return g_string_free(text, false);
}

static void add_row(struct table *table, const struct ledger_entry *entry)
{
	const struct set *set = entry->set;
	g_autofree char *time = str_utc_time(entry->published_at);
	g_autofree char *date = g_strndup(time, strlen("2024-06-01"));
	g_autofree char *platforms = set_platforms_text(set);
	g_autofree char *packages = describe_packages(set);
	g_autofree char *commits = set_commits_text(set);
	g_autofree char *state = describe_state(entry);

	table_add(table, STRV(set->id, date, entry->label, set->series ?: "-", platforms,
			      set_version(set), packages, *commits ? commits : "-", state));
}

static bool is_wanted(const struct args *args, const struct ledger *ledger,
		      const struct ledger_entry *entry, const char *label)
{
	return (entry->state != ENTRY_PRUNED || args_has(args, "all")) &&
	       (!ledger->channel || ledger_entry_is_on(ledger, entry, NULL)) &&
	       (!label || str_equal(entry->label, label)) &&
	       (!args_has(args, "series") ||
		str_equal(entry->set->series, args_text(args, "series")));
}

static int run(const struct args *args, GError **error)
{
	g_autoptr(Channel) channel = channel_from_args_to_read(args, args_operand(args, 0), error);
	const char *label;

	if (!channel || !channel_need_ledger(channel, error) ||
	    !label_from_args(args, "label", channel, NULL, &label, error))
		return COMMAND_ERROR;
	g_autoptr(Ledger) ledger = ledger_read(channel, error);
	g_autoptr(GPtrArray) sets = g_ptr_array_new();
	g_autoptr(Table) table = table_new();

	if (!ledger ||
	    (!ledger->entries->len && !channel_need_existing(channel, platform_native(), error)))
		return COMMAND_ERROR;
	table_add(table, STRV("SET", "DATE", "LABEL", "SERIES", "PLATFORM", "VERSION", "PACKAGES",
			      "COMMITS", "STATE"));
	for (guint i = 0; i < ledger->entries->len; i++) {
		if (!is_wanted(args, ledger, ledger->entries->pdata[i], label))
			continue;
		g_ptr_array_add(sets, ledger->entries->pdata[i]);
		add_row(table, ledger->entries->pdata[i]);
	}
	if (args_has(args, "json"))
		print_json_new(ledger_entries_to_json(sets));
	else if (sets->len)
		table_print(table);
	else
		report_info("the ledger of %s has no such sets", channel->backend->location);
	return EXIT_DONE;
}

const struct command cmd_list = {
	.name = "list",
	.operands = "[CHANNEL]",
	.summary = "Show the sets in a channel, with their commits",
	.description =
		"Prints the sets in a channel's ledger, oldest first, one line for each label "
		"that a set is on. The default CHANNEL is the [nightly] one of VERSIONS.",
	.examples = "pkgtool list ./channel\n"
		    "pkgtool list s3://releases/conda --label nightly --all --json",
	.options = { options, ledger_options },
	.max_operands = 1,
	.run = run,
};
