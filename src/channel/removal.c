#include "channel/removal.h"

#include "base/redact.h"
#include "base/str.h"
#include "channel/backend/store.h"
#include "channel/delivery.h"
#include "channel/ledger.h"
#include "channel/ledger_query.h"
#include "channel/listing.h"
#include "channel/page.h"
#include "channel/signatures.h"

/* The sets' packages, but for those that a set in one of `states` on `keeper_label` needs. */
static struct set *unneeded_packages(const struct ledger *ledger, const char *label,
				     const GPtrArray *ids, const char *keeper_label,
				     unsigned states)
{
	struct set *unneeded = set_new();

	for (guint i = 0; i < ids->len; i++) {
		const struct ledger_entry *entry = ledger_find(ledger, label, ids->pdata[i]);

		for (guint j = 0; entry && j < entry->set->packages->len; j++) {
			const struct set_package *package = entry->set->packages->pdata[j];

			if (!ledger_needs(ledger, keeper_label, states, package))
				set_add_copy(unneeded, package);
		}
	}
	return unneeded;
}

/* Fails, changing nothing, if the sets (a string list of ids) could not be unlisted. */
static bool removal_check(const struct channel *channel, const struct ledger *ledger,
			  const char *label, const GPtrArray *ids, GError **error)
{
	g_autoptr(Set) set = unneeded_packages(ledger, label, ids, label, 0);

	return !channel->method->check_unlist ||
	       channel->method->check_unlist(&(struct delivery){ channel, label, set }, error);
}

/* Adds the dependencies of what the subdir lists besides the delivery's own packages. */
static bool add_dependencies_of_others(const struct delivery *delivery, const char *subdir,
				       GHashTable *specs, GError **error)
{
	struct listing listing = { delivery->channel, delivery->label, subdir };
	g_autoptr(Repodata) repodata = listing_read_as_client(&listing, error);
	g_autoptr(GPtrArray) files = repodata ? repodata_files(repodata) : NULL;

	for (guint i = 0; files && i < files->len; i++) {
		g_autofree char *path = g_strconcat(subdir, "/", files->pdata[i], NULL);
		g_autoptr(PackageRecord) record = set_find(delivery->set, path)
							  ? NULL
							  : repodata_get(repodata, files->pdata[i]);

		for (guint j = 0; record && j < record->depends->len; j++)
			g_hash_table_add(specs, g_strdup(record->depends->pdata[j]));
	}
	return files != NULL;
}

static gboolean names_tie(void *spec, void *value G_GNUC_UNUSED, void *data)
{
	const struct set_package *tie = data;

	return g_str_has_prefix(spec, tie->record->name) &&
	       g_str_has_suffix(spec, tie->record->build);
}

/*
 * Someone may have put other bytes under one of our names by other means, or a package that needs
 * one of our ties.
 */
static bool spare_foreign(const struct delivery *delivery, GError **error)
{
	g_autoptr(GHashTable) specs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) subdirs = order_subdirs(delivery->set);
	GPtrArray *packages = delivery->set->packages;

	if (!delivery_load_records(delivery, error))
		return false;
	for (guint i = 0; i < subdirs->len; i++)
		if (!add_dependencies_of_others(delivery, subdirs->pdata[i], specs, error))
			return false;
	for (guint i = packages->len; i-- > 0;) {
		struct set_package *package = packages->pdata[i];

		if (package->is_tie
			    ? g_hash_table_find(specs, names_tie, package) != NULL
			    : package->listed && !set_package_matches(package, package->listed))
			g_ptr_array_remove_index(packages, i);
	}
	return true;
}

/* The ledger must already say that the sets are on their way out. The caller holds its lock. */
static bool removal_unlist(const struct channel *channel, const char *label, const GPtrArray *ids,
			   GError **error)
{
	const struct delivery_method *method = channel->method;

	if (!method->unlist)
		return true;
	g_autoptr(Ledger) ledger = ledger_read(channel, error);
	g_autoptr(Set) set =
		ledger ? unneeded_packages(ledger, label, ids, label, STATES_LISTED) : NULL;
	struct delivery delivery = { channel, label, set };

	return set && spare_foreign(&delivery, error) && method->unlist(&delivery, error);
}

static bool erase_attachments(const struct channel *channel, const struct ledger *ledger,
			      const GPtrArray *ids, GError **error)
{
	for (guint i = 0; i < ids->len; i++) {
		g_autofree char *folder = ledger_set_folder(ids->pdata[i]);

		if (!ledger_holds_set(ledger, ids->pdata[i], STATES_KEPT, NULL) &&
		    !store_remove_folder(channel->record_store, folder, error))
			return false;
	}
	return true;
}

/* Deletes the packages, signatures, logs and metrics of sets that have been unlisted. */
static bool removal_erase(const struct channel *channel, const char *label, const GPtrArray *ids,
			  GError **error)
{
	const char *keeper_label = channel->labels_share_files ? NULL : label;
	g_autoptr(Ledger) ledger = ledger_read(channel, error);
	g_autoptr(Set) set =
		ledger ? unneeded_packages(ledger, label, ids, keeper_label, STATES_KEPT) : NULL;
	struct delivery delivery = { channel, label, set };

	return set && spare_foreign(&delivery, error) && channel->method->erase(&delivery, error) &&
	       signatures_remove(&delivery, error) &&
	       erase_attachments(channel, ledger, ids, error);
}

bool withdraw_check_possible(const struct channel *channel, GError **error)
{
	if (!channel_need_writable(channel, error))
		return false;
	if (channel->method->unlist)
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
	g_autofree char *redacted = redact_message(reason);
	struct withdrawal withdrawal = { entry->label, entry->set->id, redacted };
	g_autoptr(GPtrArray) ids = strings_new();
	g_autoptr(Lock) lock = NULL;

	strings_add(ids, entry->set->id);
	if (!removal_check(channel, ledger, entry->label, ids, error))
		return false;
	return dry_run || (store_lock(channel->record_store, &lock, error) &&
			   ledger_update(channel, record_start, &withdrawal, error) &&
			   removal_unlist(channel, entry->label, ids, error) &&
			   ledger_advance(channel, entry->label, ids, ENTRY_WITHDRAWING,
					  ENTRY_WITHDRAWN, error) &&
			   page_refresh(channel, error));
}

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
	GPtrArray *ids;  /* string list */
	GPtrArray *sets; /* of struct ledger_entry */
};

static bool mark_due(struct ledger *ledger, void *data, GError **error G_GNUC_UNUSED)
{
	const struct selection *selection = data;

	g_ptr_array_set_size(selection->ids, 0);
	g_ptr_array_set_size(selection->sets, 0);
	for (guint i = 0; i < ledger->entries->len; i++) {
		struct ledger_entry *entry = ledger->entries->pdata[i];

		if (!is_due(ledger, i, selection->options))
			continue;
		ledger_entries_add_copy(selection->sets, entry,
					selection->options->dry_run ? entry->state : ENTRY_PRUNED);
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

GPtrArray *prune_sets(const struct channel *channel, const struct prune_options *options,
		      GError **error)
{
	g_autoptr(GPtrArray) ids = strings_new();
	g_autoptr(GPtrArray) sets = ledger_entries_new();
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
	if (!store_lock(channel->record_store, &lock, error) ||
	    (ids->len && !remove_due(channel, &selection, error)) || !page_refresh(channel, error))
		return NULL;
	return g_steal_pointer(&sets);
}
