#include "channel/holdings.h"

#include "conda/provenance.h"

static void holding_free(void *data)
{
	struct holding *holding = data;

	g_ptr_array_unref(holding->entries);
	g_free(holding);
}

static unsigned states_of_commit(const struct holdings *holdings, const char *commit)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(holdings->commits, commit));
}

static void add_package(struct holdings *holdings, struct ledger_entry *entry,
			const struct set_package *package)
{
	struct holding *holding = g_hash_table_lookup(holdings->by_path, package->path);
	unsigned states =
		STATE_BIT(entry->state) | (ledger_entry_is_shown(entry) ? STATES_SHOWN : 0);

	if (!holding) {
		holding = g_new(struct holding, 1);
		*holding = (struct holding){ package, g_ptr_array_new() };
		g_ptr_array_add(holdings->all, holding);
		g_hash_table_insert(holdings->by_path, package->path, holding);
	}
	g_ptr_array_add(holding->entries, entry);
	holding->states |= states;
	for (guint i = 0; package->sources && i < package->sources->len; i++) {
		const struct provenance_source *source = package->sources->pdata[i];

		if (source->commit)
			g_hash_table_insert(
				holdings->commits, (void *)source->commit,
				GUINT_TO_POINTER(states_of_commit(holdings, source->commit) |
						 states));
	}
}

struct holdings *holdings_new(const struct ledger *ledger, const char *label)
{
	struct holdings *holdings = g_new(struct holdings, 1);

	*holdings = (struct holdings){ g_ptr_array_new_with_free_func(holding_free),
				       g_hash_table_new(g_str_hash, g_str_equal),
				       g_hash_table_new(g_str_hash, g_str_equal) };
	for (guint i = 0; i < ledger->entries->len; i++) {
		struct ledger_entry *entry = ledger->entries->pdata[i];

		if (!ledger_entry_is_on(ledger, entry, label))
			continue;
		for (guint j = 0; j < entry->set->packages->len; j++)
			add_package(holdings, entry, entry->set->packages->pdata[j]);
	}
	return holdings;
}

void holdings_free(struct holdings *holdings)
{
	if (!holdings)
		return;
	g_hash_table_unref(holdings->commits);
	g_hash_table_unref(holdings->by_path);
	g_ptr_array_unref(holdings->all);
	g_free(holdings);
}

const struct holding *holdings_find(const struct holdings *holdings, const char *subdir,
				    const char *file)
{
	g_autofree char *path = g_strconcat(subdir, "/", file, NULL);

	return g_hash_table_lookup(holdings->by_path, path);
}

bool holdings_hold(const struct holdings *holdings, unsigned states, const char *path)
{
	const struct holding *holding = g_hash_table_lookup(holdings->by_path, path);

	return holding && (holding->states & states);
}

/* Packages that were published loose may rely on a tie that came with another set. */
bool holdings_need(const struct holdings *holdings, unsigned states,
		   const struct set_package *package)
{
	return holdings_hold(holdings, states, package->path) ||
	       (package->is_tie &&
		(states_of_commit(holdings, package->record->build + 1) & states));
}

const struct ledger_entry *holding_newest(const struct holding *holding)
{
	return holding->entries->pdata[holding->entries->len - 1];
}

bool holding_is_in_place(const struct holding *holding)
{
	for (guint i = 0; i < holding->entries->len; i++) {
		const struct ledger_entry *entry = holding->entries->pdata[i];

		if ((STATE_BIT(entry->state) & STATES_KEPT) && !entry->is_uploading)
			return true;
	}
	return false;
}

bool holding_was_there_first(const struct holding *holding)
{
	return holding->states == STATE_BIT(ENTRY_PUBLISHING) && holding->package->is_visible;
}

const char *holding_yank_reason(const struct holding *holding)
{
	if (holding->states & STATES_SHOWN)
		return NULL;
	for (guint i = holding->entries->len; i-- > 0;) {
		const struct ledger_entry *entry = holding->entries->pdata[i];

		if ((STATE_BIT(entry->state) & STATES_KEPT) && entry->reason)
			return entry->reason;
	}
	return "its set is not published yet";
}
