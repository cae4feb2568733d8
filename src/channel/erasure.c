#include "channel/erasure.h"

#include "base/cancel.h"
#include "base/str.h"
#include "channel/signatures.h"

/* How long a store may take over a delete that it accepted just in time. */
#define STORE_SLACK_S 5
#define LONGEST_WAIT_S 900
#define SETS_AT_ONCE 64

struct lease {
	const struct ledger *seen;
	const GPtrArray *entries;
	int64_t deadline;
};

static bool record_lease(struct ledger *ledger, void *data, GError **error)
{
	const struct lease *lease = data;
	g_autoptr(GHashTable) covered = g_hash_table_new(NULL, NULL);

	if (ledger->revision != lease->seen->revision ||
	    ledger->entries->len != lease->seen->entries->len)
		return fail(error, ERR_CONFLICT, "the ledger has changed");
	for (guint i = 0; i < lease->entries->len; i++)
		g_hash_table_add(covered, lease->entries->pdata[i]);
	for (guint i = 0; i < ledger->entries->len; i++)
		if (g_hash_table_contains(covered, lease->seen->entries->pdata[i]))
			ledger_entry_allow_erasing(ledger, ledger->entries->pdata[i],
						   lease->deadline);
	ledger->is_changed = true;
	return true;
}

bool erasure_take_lease(const struct channel *channel, const struct ledger *ledger,
			const GPtrArray *entries, int seconds, int64_t *deadline, GError **error)
{
	struct store *records = channel->record_store;
	int64_t now;

	*deadline = 0;
	if (records->ops->lock)
		return true;
	if (!records->ops->clock(records, &now, error))
		return false;
	struct lease lease = { ledger, entries, now + seconds };
	g_autoptr(Ledger) written = ledger_update(channel, record_lease, &lease, error);

	*deadline = lease.deadline;
	return written != NULL;
}

/* Nothing stops a late delete on a service whose ledger has no lock, so its ties stay. */
static bool may_delete(const struct round *round, const struct holdings *keepers,
		       const struct set_package *package)
{
	const struct channel *channel = round->channel;

	return !holdings_need(keepers, STATES_KEPT, package) &&
	       !g_hash_table_contains(round->spared, package->path) &&
	       !(package->is_tie && channel->service && !channel->record_store->ops->lock);
}

/* For each entry, its packages to delete. A shared one goes with the last that has it. */
static GPtrArray *share_out(const struct round *round, const GPtrArray *entries)
{
	g_autoptr(Holdings) everywhere =
		round->channel->labels_share_files ? holdings_new(round->ledger, NULL) : NULL;
	g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
	GPtrArray *shares = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);

	for (guint i = 0; i < entries->len; i++)
		g_ptr_array_add(shares, g_ptr_array_new());
	for (guint i = entries->len; i-- > 0;) {
		const struct set *set = ((const struct ledger_entry *)entries->pdata[i])->set;

		for (guint j = 0; j < set->packages->len; j++) {
			struct set_package *package = set->packages->pdata[j];

			if (may_delete(round, everywhere ?: round->holdings, package) &&
			    g_hash_table_add(taken, package->path))
				g_ptr_array_add(shares->pdata[i], package);
		}
	}
	return shares;
}

/* Channels that share a ledger share a set's logs too. */
static GHashTable *find_kept_ids(const struct ledger *ledger)
{
	GHashTable *ids = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < ledger->entries->len; i++) {
		const struct ledger_entry *entry = ledger->entries->pdata[i];

		if (STATE_BIT(entry->state) & STATES_KEPT)
			g_hash_table_add(ids, entry->set->id);
	}
	return ids;
}

static bool add_attachments(struct store *records, const struct ledger_entry *entry,
			    GPtrArray *keys, GError **error)
{
	g_autofree char *folder = ledger_set_folder(entry->set->id);
	g_autoptr(GPtrArray) found = records->ops->list(records, folder, error);

	strings_add_all(keys, strings_vector(found));
	return found != NULL;
}

bool erasure_run(const struct round *round, const GPtrArray *entries, int64_t deadline,
		 GPtrArray *erased, GError **error)
{
	const struct channel *channel = round->channel;
	g_autoptr(GPtrArray) shares = share_out(round, entries);
	g_autoptr(GHashTable) kept_ids = find_kept_ids(round->ledger);

	for (guint first = 0; first < entries->len; first += SETS_AT_ONCE) {
		guint end = MIN(first + SETS_AT_ONCE, entries->len);
		g_autoptr(GPtrArray) packages = g_ptr_array_new();
		g_autoptr(GPtrArray) keys = strings_new();
		struct delivery delivery = { channel, round->label,
					     &(struct set){ .packages = packages }, deadline };

		for (guint i = first; i < end; i++) {
			const struct ledger_entry *entry = entries->pdata[i];

			g_ptr_array_extend(packages, shares->pdata[i], NULL, NULL);
			if (!g_hash_table_contains(kept_ids, entry->set->id) &&
			    !add_attachments(channel->record_store, entry, keys, error))
				return false;
		}
		if (!signatures_remove(&delivery, error) ||
		    !channel->method->erase(&delivery, error) ||
		    !store_remove_keys(channel->record_store, keys, deadline, error))
			return false;
		for (guint i = first; i < end; i++)
			g_ptr_array_add(erased, entries->pdata[i]);
	}
	return true;
}

int64_t erasure_deadline_of(const struct holding *holding)
{
	int64_t last = 0;

	for (guint i = 0; i < holding->entries->len; i++)
		last = MAX(last, ((struct ledger_entry *)holding->entries->pdata[i])->erase_until);
	return last;
}

int64_t erasure_last_deadline(const struct channel *channel, const struct ledger *ledger,
			      const char *label, const struct set *set)
{
	if (channel->record_store->ops->lock)
		return 0;
	g_autoptr(Holdings) holdings =
		holdings_new(ledger, channel->labels_share_files ? NULL : label);
	int64_t last = 0;

	for (guint i = 0; i < ledger->entries->len; i++) {
		const struct ledger_entry *entry = ledger->entries->pdata[i];

		if (str_equal(entry->set->id, set->id))
			last = MAX(last, entry->erase_until);
	}
	for (guint i = 0; i < set->packages->len; i++) {
		const struct set_package *package = set->packages->pdata[i];
		const struct holding *holding =
			g_hash_table_lookup(holdings->by_path, package->path);

		/* Whoever got a file listed has outlasted its deletes already. */
		if (holding && !(holding->states & STATES_SHOWN))
			last = MAX(last, erasure_deadline_of(holding));
	}
	return last;
}

bool erasure_outlast(const struct channel *channel, int64_t deadline, GError **error)
{
	struct store *records = channel->record_store;
	g_autoptr(Task) task = NULL;
	int64_t now;

	while (deadline && !records->ops->lock) {
		if (!records->ops->clock(records, &now, error))
			return false;
		if (now - STORE_SLACK_S > deadline)
			break;
		if (deadline - now > LONGEST_WAIT_S)
			return fail(
				error, ERR_BUSY,
				"the ledger lets a prune delete some of these files for another "
				"%" G_GINT64_FORMAT " s",
				deadline - now);
		task = task
			       ?: task_begin("wait for the end of a prune's right to delete these "
					     "files");
		if (!cancel_sleep(0.5, error))
			return false;
	}
	return true;
}
