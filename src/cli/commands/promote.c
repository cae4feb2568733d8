#include "channel/promote.h"
#include "base/str.h"
#include "channel/ledger_query.h"
#include "channel/open.h"
#include "cli/commands/all.h"
#include "cli/commands/channel_options.h"
#include "conda/platform.h"

static const struct option_spec options[] = {
	{ "in", 0, OPTION_TEXT, "CHANNEL", "The channel that holds the set" },
	{ "from", 0, OPTION_TEXT, "LABEL", "The label that the set is on (default: nightly)" },
	{ "to", 0, OPTION_TEXT, "LABEL",
	  "The label to add, or another channel to copy the set to" },
	{ "label", 0, OPTION_TEXT, "LABEL", "The label in that other channel (default: main)" },
	OPTION_DRY_RUN,
	OPTION_JSON,
	{ 0 },
};

/* On a service without labels, --in alone says where the set is, and --from only narrows it. */
static const struct ledger_entry *choose(const struct channel *from, const struct ledger *ledger,
					 struct set_choice choice, GError **error)
{
	unsigned states = STATE_BIT(ENTRY_PUBLISHED);

	if (!from->has_labels && !ledger_choose(ledger, &choice, states, NULL))
		choice.label = NULL;
	return ledger_choose(ledger, &choice, states, error);
}

static int promote(const struct args *args, const struct channel *from, const struct channel *to,
		   const char *to_label, GError **error)
{
	struct publish_options settings = publish_options_from_args(args);
	struct set_choice choice = { args_operand(args, 0), NULL, settings.series };

	if (!label_from_args(args, "from", from, LABEL_NIGHTLY, &choice.label, error) ||
	    !label_check(to_label, error))
		return COMMAND_ERROR;
	if (channels_are_one(from, to) && (!from->has_labels || str_equal(choice.label, to_label)))
		return usage_error(args, error, "--to names the place where the set is already");
	g_autoptr(Ledger) ledger = ledger_read(from, error);
	const struct ledger_entry *entry = ledger ? choose(from, ledger, choice, error) : NULL;

	settings.label = to_label;
	settings.requires_tests = checkout_requires_tests();
	enum publish_outcome outcome =
		entry ? promote_set(from, entry, channels_are_one(from, to) ? from : to, &settings,
				    error)
		      : PUBLISH_FAILED;

	if (outcome == PUBLISH_FAILED)
		return COMMAND_ERROR;
	print_set_action(args, &(struct set_action){ "promoted to", to, to_label, entry->set,
						     outcome == PUBLISH_DONE });
	return EXIT_DONE;
}

/* A label starts with a letter and has no colon, so it cannot be taken for one of these. */
static bool names_a_store(const char *to)
{
	return *to == '/' || *to == '.' || *to == '~' || g_str_has_prefix(to, "file://") ||
	       g_str_has_prefix(to, "s3://");
}

static int copy_to_store(const struct args *args, const struct channel *from, GError **error)
{
	g_autoptr(Channel) to = channel_open(args_text(args, "to"), NULL, error);
	const char *label;

	if (!to || !label_from_args(args, "label", to, LABEL_MAIN, &label, error))
		return COMMAND_ERROR;
	return promote(args, from, to, label, error);
}

static int run(const struct args *args, GError **error)
{
	const char *in = args_text(args, "in"), *to = args_text(args, "to");

	if (!in || !to)
		return usage_error(args, error, "--in CHANNEL and --to LABEL are required");
	if (args_has(args, "label") && !names_a_store(to))
		return usage_error(
			args, error,
			"--label needs --to to be a directory, such as ./public, or a bucket");
	g_autoptr(Channel) channel = channel_from_args(args, in, error);

	if (!channel || !(names_a_store(to) || channel_need_writable(channel, error)) ||
	    !channel_need_ledger(channel, error) ||
	    !channel_need_existing(channel, platform_native(), error))
		return COMMAND_ERROR;
	if (names_a_store(to))
		return copy_to_store(args, channel, error);
	if (channel->has_labels)
		return promote(args, channel, channel, to, error);
	g_autoptr(Channel) other = channel_open_sibling(channel, in, to, error);

	return other ? promote(args, channel, other, LABEL_MAIN, error) : COMMAND_ERROR;
}

const struct command cmd_promote = {
	.name = "promote",
	.operands = "SET --in CHANNEL --from LABEL --to LABEL",
	.summary = "Give a published set another label or channel, without rebuilding",
	.description =
		"Publishes exactly the bytes of one set under another label. SET is an id, a "
		"version or `latest`. A set on main is a release, and is never pruned. If --to is "
		"a path that starts with . or /, or an s3:// URL, the set is copied to that "
		"channel with its series, commits, signatures and logs. Where a service has no "
		"labels, --to can also name another of its channels. The gates of `publish` apply.",
	.examples =
		"pkgtool promote latest --in ./channel --from nightly --to main\n"
		"pkgtool promote 24.09.00.dev236 --in s3://releases/conda --from nightly --to rc\n"
		"pkgtool promote latest --in ./staging --to s3://releases/conda --label nightly",
	.options = { options, publish_option_specs, ledger_options },
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
