#include "channel/withdraw.h"

#include "base/str.h"
#include "channel/backend/store.h"
#include "channel/delivery.h"
#include "channel/ledger_edit.h"
#include "channel/page.h"
#include "channel/removal.h"

bool withdraw_check_possible(const struct channel *channel, GError **error)
{
	if (!channel_need_writable(channel, error))
		return false;
	if (delivery_method_of(channel)->unlist)
		return channel_need_ledger(channel, error);
	fail(error, ERR_INVALID, "%s can only delete files, so a withdrawal could not be undone",
	     channel->backend->location);
	return fail_hint(error, "publish a fixed build with a higher build number instead");
}

struct withdrawal {
	const char *label, *id, *reason;
};

static bool record_start(struct ledger *ledger, void *data, GError **error)
{
	const struct withdrawal *withdrawal = data;
	struct ledger_entry *entry = ledger_find(ledger, withdrawal->label, withdrawal->id);

	if (!entry || !(STATE_BIT(entry->state) & STATES_KEPT))
		return fail(error, ERR_FAILED, "set %s has just been pruned", withdrawal->id);
	if (withdrawal->reason || !entry->reason)
		ledger_entry_set_reason(entry, withdrawal->reason ?: "no reason was given");
	if (entry->state != ENTRY_WITHDRAWN)
		ledger_entry_set_state(entry, ENTRY_WITHDRAWING);
	return true;
}

bool withdraw_set(const struct channel *channel, const struct ledger *ledger,
		  const struct ledger_entry *entry, const char *reason, bool dry_run,
		  GError **error)
{
	g_autofree char *redacted = str_redact(reason);
	struct withdrawal withdrawal = { entry->label, entry->set->id, redacted };
	g_autoptr(GPtrArray) ids = strings_new();
	g_autoptr(Lock) lock = NULL;

	strings_add(ids, entry->set->id);
	if (!removal_check(channel, ledger, entry->label, ids, error))
		return false;
	return dry_run || (store_lock(channel->records, &lock, error) &&
			   ledger_update(channel, record_start, &withdrawal, error) &&
			   removal_unlist(channel, entry->label, ids, error) &&
			   ledger_advance(channel, entry->label, ids, ENTRY_WITHDRAWING,
					  ENTRY_WITHDRAWN, error) &&
			   page_refresh(channel, error));
}
