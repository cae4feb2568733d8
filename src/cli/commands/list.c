#include "base/str.h"
#include "channel/test_results.h"
#include "cli/commands/all.h"
#include "cli/commands/channel_options.h"
#include "cli/commands/list_status.h"
#include "cli/frame/print.h"
#include "conda/platform.h"

static const struct option_spec options[] = {
	{ "label", 0, OPTION_TEXT, "LABEL", "Only the sets on this label" },
	{ "series", 0, OPTION_TEXT, "NAME", "Only the sets of this series" },
	{ "all", 'a', OPTION_FLAG, NULL, "Also the sets that were pruned" },
	{ "status", 0, OPTION_FLAG, NULL,
	  "Only when each series last succeeded, and what has failed since" },
	{ "max-age", 0, OPTION_DURATION, "TIME",
	  "Exit 1 unless each series has had a good night within this time" },
	OPTION_JSON,
	{ 0 },
};

static char *describe_packages(const struct set *set)
{
	g_autoptr(GPtrArray) products = set_products(set);
	g_autoptr(GPtrArray) names = strings_new();

	for (guint i = 0; i < products->len; i++) {
		const struct set_package *product = products->pdata[i];

		strings_addf(names, "%s%s", product->record->name, product->is_wheel ? ".whl" : "");
	}
	return strings_join(names, " ");
}

static char *describe_state(const struct ledger_entry *entry)
{
	GString *text = g_string_new(entry_state_name(entry->state));
	g_autofree char *missing = set_missing_text(entry->set);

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
	g_autofree char *tests = test_results_describe(set->packages);
	g_autofree char *state = describe_state(entry);

	table_add(table,
		  STRV(set->id, date, entry->label, set->series ?: "-", platforms, set_version(set),
		       tests ?: "-", packages, *commits ? commits : "-", state));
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

static void print_sets(const struct args *args, const struct channel *channel,
		       const struct ledger *ledger, const char *label)
{
	g_autoptr(GPtrArray) sets = g_ptr_array_new();
	g_autoptr(Table) table = table_new();

	table_add(table, STRV("SET", "DATE", "LABEL", "SERIES", "PLATFORM", "VERSION", "TESTS",
			      "PACKAGES", "COMMITS", "STATE"));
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
}

static int run(const struct args *args, GError **error)
{
	g_autoptr(Channel) channel = channel_from_args_to_read(args, args_operand(args, 0), error);
	const char *label;

	if (!channel || !channel_need_ledger(channel, error) ||
	    !label_from_args(args, "label", channel, NULL, &label, error))
		return COMMAND_ERROR;
	g_autoptr(Ledger) ledger = ledger_read(channel, error);

	if (!ledger ||
	    (!ledger->entries->len && !channel_need_existing(channel, platform_native(), error)))
		return COMMAND_ERROR;
	g_autoptr(Health) health = health_read(ledger);
	g_autoptr(GPtrArray) series = health_select(health, args_text(args, "series"), label);

	if (!args_has(args, "status"))
		print_sets(args, channel, ledger, label);
	if (!args_has(args, "json"))
		status_print(channel, series, !args_has(args, "status") && ledger->entries->len);
	else if (args_has(args, "status"))
		print_json_new(status_to_json(channel, series));
	return !args_has(args, "max-age") || status_check_age(args, channel, series, error)
		       ? EXIT_DONE
		       : COMMAND_ERROR;
}

const struct command cmd_list = {
	.name = "list",
	.operands = "[CHANNEL]",
	.summary = "Show the sets in a channel, with their commits",
	.description =
		"Prints the sets in a channel's ledger, oldest first, one line for each label "
		"that a set is on. Then it says when each series last succeeded, and what has "
		"failed since. A night that found nothing new has succeeded. The default CHANNEL "
		"is the [nightly] one of VERSIONS.",
	.examples = "pkgtool list ./channel\n"
		    "pkgtool list s3://releases/conda --label nightly --all --json\n"
		    "pkgtool list s3://releases/conda --status --max-age 2d",
	.options = { options, ledger_options },
	.max_operands = 1,
	.run = run,
};
