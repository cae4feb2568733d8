#include "base/str.h"
#include "channel/removal.h"
#include "cli/commands/all.h"
#include "cli/commands/channel_options.h"
#include "cli/frame/print.h"
#include "conda/platform.h"

static const struct option_spec options[] = {
	{ "keep", 0, OPTION_INT, "N", "Keep the newest N sets of each series" },
	{ "older-than", 0, OPTION_DURATION, "AGE",
	  "Remove only sets older than this, such as 30d" },
	{ "label", 0, OPTION_TEXT, "LABEL", "The label to prune (default: nightly)" },
	{ "series", 0, OPTION_TEXT, "NAME", "Prune this series only" },
	OPTION_DRY_RUN,
	OPTION_JSON,
	{ 0 },
};

static void print_pruned(const GPtrArray *sets, const struct prune_options *settings)
{
	for (guint i = 0; i < sets->len; i++) {
		const struct ledger_entry *entry = sets->pdata[i];

		print_line("%s set %s (%s %s) from %s",
			   settings->dry_run ? "would prune" : "pruned", entry->set->id,
			   entry->set->series, set_version(entry->set), settings->label);
	}
	if (!sets->len)
		print_line("nothing to prune on %s%s", settings->label,
			   str_equal(settings->label, LABEL_MAIN) ? ": a set there is a release"
								  : "");
}

static int run(const struct args *args, GError **error)
{
	struct prune_options settings = {
		.series = args_text(args, "series"),
		.keep = args_int(args, "keep", -1),
		.older_than_s = args_seconds(args, "older-than", -1),
		.dry_run = args_has(args, "dry-run"),
	};

	if (!args_has(args, "keep") && !args_has(args, "older-than"))
		return usage_error(args, error,
				   "say what stays, with --keep N or --older-than AGE");
	if (settings.older_than_s > 0 && !strpbrk(args_text(args, "older-than"), G_CSET_a_2_z))
		return usage_error(args, error, "--older-than needs a unit, as in 30d or 12h");
	g_autoptr(Channel) channel = channel_from_args(args, args_operand(args, 0), error);

	if (!channel || !channel_need_writable(channel, error) ||
	    !channel_need_ledger(channel, error) ||
	    !channel_need_existing(channel, platform_native(), error) ||
	    !label_from_args(args, "label", channel, LABEL_NIGHTLY, &settings.label, error))
		return COMMAND_ERROR;
	g_autoptr(GPtrArray) sets = prune_sets(channel, &settings, error);

	if (!sets)
		return COMMAND_ERROR;
	if (args_has(args, "json"))
		print_json_new(ledger_entries_to_json(sets));
	else
		print_pruned(sets, &settings);
	return EXIT_DONE;
}

const struct command cmd_prune = {
	.name = "prune",
	.operands = "CHANNEL --keep N",
	.summary = "Remove old sets, and keep their commits in the ledger",
	.description =
		"Removes whole sets from a label, unlisting before deleting. With both --keep and "
		"--older-than, a set goes only if it is past both. It never touches a release, a "
		"set "
		"that another label holds, a file that a kept set needs, a package that belongs to "
		"no "
		"series, or the newest complete set of a series.",
	.examples = "pkgtool prune ./channel --keep 30\n"
		    "pkgtool prune s3://releases/conda --label nightly --older-than 90d --dry-run",
	.options = { options, ledger_options },
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
