#include "channel/prune.h"

#include "base/str.h"
#include "channel/backend/store.h"
#include "channel/ledger_edit.h"
#include "channel/page.h"
#include "channel/removal.h"

/* A set that has been "publishing" for this long has no publisher any more. */
#define ABANDONED_AFTER_S (24 * 3600)

static int count_published_after(const struct ledger *ledger, guint position,
				 const struct series *series)
{
	int count = 0;

	for (guint i = position + 1; i < ledger->entries->len; i++) {
		const struct ledger_entry *newer = ledger->entries->pdata[i];

		count += newer->state == ENTRY_PUBLISHED &&
			 ledger_entry_in_series(ledger, newer, series);
	}
	return count;
}

static bool is_in_scope(const struct ledger *ledger, const struct ledger_entry *entry,
			const struct prune_options *options)
{
	return entry->set->series && !str_equal(entry->label, LABEL_MAIN) &&
	       ledger_entry_is_on(ledger, entry, options->label) &&
	       (!options->series || str_equal(entry->set->series, options->series)) &&
	       (!options->platform || str_equal(entry->set->platform, options->platform));
}

static bool is_due(const struct ledger *ledger, guint position, const struct prune_options *options)
{
	const struct ledger_entry *entry = ledger->entries->pdata[position];
	struct series series = { entry->set->series, entry->label, entry->set->platform };
	double now = (double)g_get_real_time() / G_USEC_PER_SEC;

	if (entry->state == ENTRY_PRUNED || !is_in_scope(ledger, entry, options))
		return false;
	if (entry->state == ENTRY_PRUNING)
		return true;
	if (entry->state == ENTRY_PUBLISHING && now - (double)entry->changed_at < ABANDONED_AFTER_S)
		return false;
	if (options->older_than_s >= 0 && now - (double)entry->published_at < options->older_than_s)
		return false;
	return count_published_after(ledger, position, &series) >= options->keep &&
	       entry != ledger_newest_complete(ledger, &series) &&
	       !ledger_holds_set(ledger, entry->set->id, STATES_LISTED, entry);
}

struct selection {
	const struct prune_options *options;
	GPtrArray *ids; /* string list */
	json_t *sets;
};

static bool mark_due(struct ledger *ledger, void *data, GError **error G_GNUC_UNUSED)
{
	const struct selection *selection = data;

	g_ptr_array_set_size(selection->ids, 0);
	json_array_clear(selection->sets);
	for (guint i = 0; i < ledger->entries->len; i++) {
		struct ledger_entry *entry = ledger->entries->pdata[i];

		if (!is_due(ledger, i, selection->options))
			continue;
		json_t *set = ledger_entry_to_json(entry);

		if (!selection->options->dry_run)
			json_set_text(set, "state", entry_state_name(ENTRY_PRUNED));
		json_array_append_new(selection->sets, set);
		strings_add(selection->ids, entry->set->id);
		ledger_entry_set_state(entry, ENTRY_PRUNING);
	}
	return true;
}

static bool remove_due(const struct channel *channel, struct selection *selection, GError **error)
{
	const char *label = selection->options->label;

	return ledger_update(channel, mark_due, selection, error) &&
	       removal_unlist(channel, label, selection->ids, error) &&
	       removal_erase(channel, label, selection->ids, error) &&
	       ledger_advance(channel, label, selection->ids, ENTRY_PRUNING, ENTRY_PRUNED, error);
}

json_t *prune_sets(const struct channel *channel, const struct prune_options *options,
		   GError **error)
{
	g_autoptr(GPtrArray) ids = strings_new();
	g_autoptr(json_t) sets = json_array();
	g_autoptr(Lock) lock = NULL;
	struct selection selection = { options, ids, sets };

	if (!label_check(options->label, error) || !channel_need_writable(channel, error) ||
	    !channel_need_ledger(channel, error))
		return NULL;
	g_autoptr(Ledger) ledger = ledger_read(channel, error);

	if (!ledger || !mark_due(ledger, &selection, error) ||
	    !removal_check(channel, ledger, options->label, ids, error))
		return NULL;
	if (options->dry_run || !ledger->entries->len)
		return g_steal_pointer(&sets);
	if (!store_lock(channel->records, &lock, error) ||
	    (ids->len && !remove_due(channel, &selection, error)) || !page_refresh(channel, error))
		return NULL;
	return g_steal_pointer(&sets);
}
