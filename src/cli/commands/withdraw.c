#include "base/str.h"
#include "channel/ledger_query.h"
#include "channel/promote.h"
#include "channel/removal.h"
#include "cli/commands/all.h"
#include "cli/commands/channel_options.h"
#include "conda/platform.h"

static const struct option_spec options[] = {
	{ "in", 0, OPTION_TEXT, "CHANNEL", "The channel that holds the set" },
	{ "label", 0, OPTION_TEXT, "LABEL", "The label to act on, if the set is on several" },
	{ "series", 0, OPTION_TEXT, "NAME", "Look for the set in this series only" },
	{ "reason", 0, OPTION_TEXT, "TEXT", "Why, for the ledger and the channel's page" },
	{ "undo", 0, OPTION_FLAG, NULL, "List a withdrawn set again" },
	OPTION_DRY_RUN,
	OPTION_JSON,
	{ 0 },
};

/*
 * Looks first for a set that there is something to do to. One that is done already is accepted
 * too, so that the command can be repeated. A repeated "latest" must not take the next set down.
 */
static const struct ledger_entry *choose(const struct ledger *ledger,
					 const struct set_choice *choice, enum entry_state goal,
					 GError **error)
{
	unsigned pending = STATES_KEPT & ~STATE_BIT(goal);

	if (goal == ENTRY_WITHDRAWN && str_equal(choice->word, "latest"))
		pending = STATES_KEPT;
	return ledger_choose(ledger, choice, pending, NULL)
		       ?: ledger_choose(ledger, choice, STATES_KEPT, error);
}

static bool undo(const struct args *args, const struct channel *channel,
		 const struct ledger_entry *entry, GError **error)
{
	struct publish_options settings = { .label = entry->label,
					    .index_timeout_s = PUBLISH_INDEX_TIMEOUT_S,
					    .dry_run = args_has(args, "dry-run") };

	return promote_set(channel, entry, channel, &settings, error) != PUBLISH_FAILED;
}

static int run(const struct args *args, GError **error)
{
	struct set_choice choice = { args_operand(args, 0), NULL, args_text(args, "series") };
	bool undoing = args_has(args, "undo");
	enum entry_state goal = undoing ? ENTRY_PUBLISHED : ENTRY_WITHDRAWN;

	if (!args_has(args, "in"))
		return usage_error(args, error, "--in CHANNEL is required");
	g_autoptr(Channel) channel = channel_from_args(args, args_text(args, "in"), error);

	if (!channel || !withdraw_check_possible(channel, error) ||
	    !channel_need_existing(channel, platform_native(), error) ||
	    !label_from_args(args, "label", channel, NULL, &choice.label, error))
		return COMMAND_ERROR;
	g_autoptr(Ledger) ledger = ledger_read(channel, error);
	const struct ledger_entry *entry = ledger ? choose(ledger, &choice, goal, error) : NULL;

	if (!entry || !(undoing ? undo(args, channel, entry, error)
				: withdraw_set(channel, entry, args_text(args, "reason"),
					       args_has(args, "dry-run"), error)))
		return COMMAND_ERROR;
	print_set_action(args,
			 &(struct set_action){ undoing ? "listed on" : "withdrawn from", channel,
					       entry->label, entry->set, entry->state != goal });
	return EXIT_DONE;
}

const struct command cmd_withdraw = {
	.name = "withdraw",
	.operands = "SET --in CHANNEL",
	.summary = "Unlist a bad set, or list it again",
	.description =
		"Takes a set out of a label's index, so that no solver picks it. Its files stay, "
		"so lock files keep working and --undo can list it again. Its wheels are yanked. "
		"SET is an id, a version or "
		"`latest`. `nightly` does not build a withdrawn set's inputs again. A service that "
		"can only delete is refused.",
	.examples = "pkgtool withdraw latest --in ./channel --label nightly --reason 'crashes at "
		    "start'\n"
		    "pkgtool withdraw 24.09.00.dev236 --in ./channel --undo",
	.options = { options, ledger_options },
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
