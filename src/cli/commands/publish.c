#include "base/str.h"
#include "channel/set_files.h"
#include "cli/commands/all.h"
#include "cli/commands/channel_options.h"
#include "cli/commands/publish_sets.h"
#include "conda/platform.h"

static const struct option_spec options[] = {
	{ "to", 0, OPTION_TEXT, "CHANNEL", "The channel to publish to" },
	{ "label", 0, OPTION_TEXT, "LABEL", "The label to publish under (default: main)" },
	OPTION_DRY_RUN,
	OPTION_JSON,
	{ 0 },
};

static int run(const struct args *args, GError **error)
{
	struct publish_options settings = publish_options_from_args(args);

	if (!args_has(args, "to"))
		return usage_error(args, error, "--to CHANNEL is required");
	g_autoptr(Channel) channel = channel_from_args(args, args_text(args, "to"), error);

	if (!channel ||
	    !label_from_args(args, "label", channel, LABEL_MAIN, &settings.label, error) ||
	    !publish_check_options(channel, &settings, error))
		return COMMAND_ERROR;
	g_autoptr(GPtrArray) sets = sets_gather(strings_vector(args->operands), platform_native(),
						settings.series != NULL, error);

	if (!sets || !publish_and_print(args, channel, sets, &settings, error))
		return COMMAND_ERROR;
	return EXIT_DONE;
}

const struct command cmd_publish = {
	.name = "publish",
	.operands = "DIR|PACKAGE... --to CHANNEL",
	.summary = "Upload one set of packages, whole or not at all",
	.description =
		"Publishes the set that a build left in its output directory. Directories of one "
		"series are joined into one set, as are loose package files, and each other series "
		"gets a set of its own. The gates are checked before the first byte goes up, and "
		"the index is read back at the end. Publishing the same bytes again does nothing; "
		"other bytes under a taken name are refused. After an interruption, the same "
		"command finishes the job.",
	.examples = "pkgtool publish output --to ./channel --label nightly\n"
		    "pkgtool publish part-0 part-1 --to s3://releases/conda --sign-key key.pem\n"
		    "pkgtool publish output --to anaconda://acme --ledger s3://releases/ledger",
	.options = { options, publish_option_specs, ledger_options },
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.run = run,
};
