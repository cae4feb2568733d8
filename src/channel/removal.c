#include "channel/removal.h"

#include "base/redact.h"
#include "base/str.h"
#include "channel/reconcile.h"
#include "channel/trace.h"

#define REASONS_SHOWN 10

bool withdraw_check_possible(const struct channel *channel, GError **error)
{
	if (!channel_need_writable(channel, error))
		return false;
	if (channel->method->can_hide)
		return channel_need_ledger(channel, error);
	fail(error, ERR_INVALID, "%s can only delete files, so a withdrawal could not be undone",
	     channel->backend->location);
	return fail_hint(error, "publish a fixed build with a higher build number instead");
}

/* Fails, changing nothing, if the packages could not be unlisted. */
static bool check_unlist(const struct channel *channel, const char *label, GPtrArray *packages,
			 GError **error)
{
	struct delivery delivery = { channel, label, &(struct set){ .packages = packages } };

	return !packages->len || !channel->method->check_unlist ||
	       channel->method->check_unlist(&delivery, error);
}

struct withdrawal {
	const char *label, *id, *reason;
};

static bool decide_to_withdraw(struct ledger *ledger, void *data, GError **error)
{
	const struct withdrawal *withdrawal = data;
	struct ledger_entry *entry = ledger_find(ledger, withdrawal->label, withdrawal->id);

	if (!entry || !(STATE_BIT(entry->state) & STATES_KEPT))
		return fail(error, ERR_FAILED, "set %s has just been pruned", withdrawal->id);
	if (withdrawal->reason || !entry->reason)
		ledger_entry_set_reason(entry, withdrawal->reason ?: "no reason was given");
	if (STATE_BIT(entry->state) & STATES_LISTED)
		ledger_entry_set_state(entry, ENTRY_WITHDRAWING);
	return true;
}

static const struct ledger_entry *find_shown_holder(const struct holdings *holdings,
						    const char *path)
{
	const struct holding *holding = g_hash_table_lookup(holdings->by_path, path);

	for (guint i = 0; holding && i < holding->entries->len; i++)
		if (ledger_entry_is_shown(holding->entries->pdata[i]))
			return holding->entries->pdata[i];
	return NULL;
}

static void warn_of_shared_files(const struct ledger *ledger, const struct ledger_entry *withdrawn)
{
	g_autoptr(Holdings) holdings = holdings_new(ledger, withdrawn->label);

	for (guint i = 0; i < withdrawn->set->packages->len; i++) {
		const struct set_package *package = withdrawn->set->packages->pdata[i];
		const struct ledger_entry *other = find_shown_holder(holdings, package->path);

		if (other && !package->is_tie)
			report_warning("%s stays listed, since set %s has it too", package->path,
				       other->set->id);
	}
}

bool withdraw_set(const struct channel *channel, const struct ledger_entry *entry,
		  const char *reason, bool dry_run, GError **error)
{
	g_autofree char *redacted = redact_message(reason);
	struct withdrawal withdrawal = { entry->label, entry->set->id, redacted };

	if (!check_unlist(channel, entry->label, entry->set->packages, error))
		return false;
	g_autoptr(Ledger) ledger =
		dry_run ? NULL
			: channel_change(channel, decide_to_withdraw, &withdrawal, NULL,
					 (struct errand){ entry->label }, error);

	if (ledger)
		warn_of_shared_files(ledger, entry);
	return dry_run || ledger;
}

struct pruning {
	const struct channel *channel;
	const struct prune_options *options;
	GPtrArray *sets;    /* of struct ledger_entry: copies of those that go */
	GPtrArray *reasons; /* string list: why sets stay that the limits would let go */
};

static bool decide_to_prune(struct ledger *ledger, void *data, GError **error)
{
	const struct pruning *pruning = data;
	const struct prune_options *options = pruning->options;
	g_autoptr(GPtrArray) packages = g_ptr_array_new();

	g_ptr_array_set_size(pruning->sets, 0);
	strings_keep_first(pruning->reasons, 0);
	g_autoptr(GPtrArray) due =
		retention_find_due(pruning->channel, ledger, options, pruning->reasons, error);

	for (guint i = 0; due && i < due->len; i++) {
		struct ledger_entry *entry = due->pdata[i];

		g_ptr_array_extend(packages, entry->set->packages, NULL, NULL);
		ledger_entries_add_copy(pruning->sets, entry,
					options->dry_run ? entry->state : ENTRY_PRUNED);
		if (entry->state != ENTRY_PRUNING)
			ledger_entry_set_state(entry, ENTRY_PRUNING);
	}
	if (options->older_than_s >= 0)
		traces_drop_older(
			ledger,
			&(struct series){ options->series, options->label, options->platforms },
			options->older_than_s);
	return due && check_unlist(pruning->channel, options->label, packages, error);
}

static bool prune(struct pruning *pruning, GError **error)
{
	const struct channel *channel = pruning->channel;
	struct errand errand = { pruning->options->label, .must_erase = true };

	if (pruning->options->dry_run) {
		g_autoptr(Ledger) ledger = ledger_read(channel, error);

		return ledger && decide_to_prune(ledger, pruning, error);
	}
	g_autoptr(Ledger) ledger =
		channel_change(channel, decide_to_prune, pruning, NULL, errand, error);

	return ledger != NULL;
}

GPtrArray *prune_sets(const struct channel *channel, const struct prune_options *options,
		      GError **error)
{
	g_autoptr(GPtrArray) sets = ledger_entries_new();
	g_autoptr(GPtrArray) reasons = strings_new();

	if (!label_check(options->label, error) || !channel_need_writable(channel, error) ||
	    !channel_need_ledger(channel, error) ||
	    !prune(&(struct pruning){ channel, options, sets, reasons }, error))
		return NULL;
	guint more = strings_keep_first(reasons, REASONS_SHOWN);

	for (guint i = 0; i < reasons->len; i++)
		report_info("%s", (const char *)reasons->pdata[i]);
	if (more)
		report_info("%u more sets stay for such reasons", more);
	return g_steal_pointer(&sets);
}
