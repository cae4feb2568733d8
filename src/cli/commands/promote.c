#include "base/str.h"
#include "channel/ledger_query.h"
#include "channel/open.h"
#include "channel/publish.h"
#include "cli/commands/all.h"
#include "cli/commands/channel_options.h"
#include "conda/platform.h"

static const struct option_spec options[] = {
	{ "in", 0, OPTION_TEXT, "CHANNEL", "The channel that holds the set" },
	{ "from", 0, OPTION_TEXT, "LABEL", "The label that the set is on (default: nightly)" },
	{ "to", 0, OPTION_TEXT, "LABEL",
	  "The label to add; on a service without labels, a channel" },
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
	if (str_equal(from->backend->location, to->backend->location) &&
	    (!from->has_labels || str_equal(choice.label, to_label)))
		return usage_error(args, error, "--to names the place where the set is already");
	g_autoptr(Ledger) ledger = ledger_read(from, error);
	const struct ledger_entry *entry = ledger ? choose(from, ledger, choice, error) : NULL;

	settings.label = to_label;
	enum publish_outcome outcome =
		entry ? promote_set(from, entry, to, &settings, error) : PUBLISH_FAILED;

	if (outcome == PUBLISH_FAILED)
		return COMMAND_ERROR;
	print_set_action(args, &(struct set_action){ "promoted to", to, to_label, entry->set,
						     outcome == PUBLISH_DONE });
	return EXIT_DONE;
}

static int run(const struct args *args, GError **error)
{
	const char *in = args_text(args, "in"), *to = args_text(args, "to");

	if (!in || !to)
		return usage_error(args, error, "--in CHANNEL and --to LABEL are required");
	g_autoptr(Channel) channel = channel_from_args(args, in, error);

	if (!channel || !channel_need_writable(channel, error) ||
	    !channel_need_ledger(channel, error) ||
	    !channel_need_existing(channel, platform_native(), error))
		return COMMAND_ERROR;
	if (channel->has_labels)
		return promote(args, channel, channel, to, error);
	g_autoptr(Channel) other = channel_open_sibling(channel, in, to, error);

	return other ? promote(args, channel, other, LABEL_MAIN, error) : COMMAND_ERROR;
}

const struct command cmd_promote = {
	.name = "promote",
	.operands = "SET --in CHANNEL --from LABEL --to LABEL",
	.summary = "Give a published set another label, without rebuilding",
	.description =
		"Publishes exactly the bytes of one set under another label. SET is an id, a "
		"version or `latest`. A set on main is a release, and is never pruned. Where a "
		"service has no labels, --to names another channel: its URL, or its name on the "
		"same server. The gates of `publish` apply.",
	.examples =
		"pkgtool promote latest --in ./channel --from nightly --to main\n"
		"pkgtool promote 24.09.00.dev236 --in s3://releases/conda --from nightly --to rc",
	.options = { options, publish_option_specs, ledger_options },
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
