#include "channel/open.h"
#include "channel/reindex.h"
#include "cli/commands/all.h"
#include "cli/commands/channel_options.h"
#include "cli/frame/print.h"

static const struct option_spec options[] = {
	{ "label", 0, OPTION_TEXT, "LABEL", "Index this label only" },
	{ "shards", 0, OPTION_FLAG, NULL, "Start a sharded index, which is then kept up to date" },
	{ "drop-shards", 0, OPTION_FLAG, NULL, "Remove the sharded index" },
	OPTION_DRY_RUN,
	OPTION_JSON,
	{ 0 },
};

static void print_reports(const GPtrArray *reports, bool dry_run)
{
	for (guint i = 0; i < reports->len; i++) {
		const struct index_report *report = reports->pdata[i];

		print_line("%s %s on %s: %u listed, %u added, %u updated, %u removed",
			   dry_run ? "would index" : "indexed", report->subdir, report->label,
			   report->packages, report->added->len, report->updated->len,
			   report->removed->len);
	}
}

static json_t *reports_json(const GPtrArray *reports)
{
	json_t *list = json_array();

	for (guint i = 0; i < reports->len; i++) {
		const struct index_report *report = reports->pdata[i];

		json_array_append_new(list, json_pack("{ss ss si so so so}", "label", report->label,
						      "subdir", report->subdir, "packages",
						      report->packages, "added",
						      json_from_strings(report->added), "updated",
						      json_from_strings(report->updated), "removed",
						      json_from_strings(report->removed)));
	}
	return list;
}

static int run(const struct args *args, GError **error)
{
	struct reindex_options settings = { .start_shards = args_has(args, "shards"),
					    .drop_shards = args_has(args, "drop-shards"),
					    .dry_run = args_has(args, "dry-run") };

	if (settings.start_shards && settings.drop_shards) {
		fail(error, ERR_INVALID, "give either --shards or --drop-shards, not both");
		return COMMAND_ERROR;
	}
	g_autoptr(Channel) channel = channel_open(args_operand(args, 0), NULL, error);

	if (!channel || !label_from_args(args, "label", channel, NULL, &settings.label, error))
		return COMMAND_ERROR;
	g_autoptr(GPtrArray) reports = reindex_channel(channel, &settings, error);

	if (!reports)
		return COMMAND_ERROR;
	if (args_has(args, "json"))
		print_json_new(reports_json(reports));
	else
		print_reports(reports, settings.dry_run);
	return EXIT_DONE;
}

const struct command cmd_index = {
	.name = "index",
	.operands = "DIR",
	.summary = "Rebuild a channel's index from its package files",
	.description =
		"Reads every .conda and .tar.bz2 file of a directory or bucket, and rewrites the "
		"repodata.json of each label and subdir, with any compressed copies and shards. "
		"Unknown keys stay, and withdrawn sets stay unlisted. `publish` keeps the index "
		"itself; this is for files that came or went by other means, and for repairs.",
	.examples = "pkgtool index ./channel\n"
		    "pkgtool index ./channel --shards",
	.options = { options },
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
