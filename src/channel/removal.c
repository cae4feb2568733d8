#include "channel/removal.h"

#include "base/str.h"
#include "channel/backend/store.h"
#include "channel/delivery.h"
#include "channel/index_copies.h"
#include "channel/listing.h"
#include "channel/order.h"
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

bool removal_check(const struct channel *channel, const struct ledger *ledger, const char *label,
		   const GPtrArray *ids, GError **error)
{
	g_autoptr(Set) packages = unneeded_packages(ledger, label, ids, label, 0);
	g_autoptr(GPtrArray) subdirs = order_subdirs(packages);

	for (guint i = 0; backend_is_store(channel->backend) && i < subdirs->len; i++) {
		struct listing listing = { channel, label, subdirs->pdata[i] };
		g_autofree char *folder = listing_folder(&listing);
		g_autoptr(Repodata) repodata = listing_read(&listing, error);

		if (!repodata || !index_shards_refuse(channel->backend, folder, error))
			return false;
	}
	return true;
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
		g_autoptr(json_t) record = set_find(delivery->set, path)
						   ? NULL
						   : repodata_get(repodata, files->pdata[i]);
		g_autoptr(GPtrArray) depends = json_to_strings(json_object_get(record, "depends"));

		for (guint j = 0; j < depends->len; j++)
			g_hash_table_add(specs, g_strdup(depends->pdata[j]));
	}
	return files != NULL;
}

static gboolean names_tie(void *spec, void *value G_GNUC_UNUSED, void *data)
{
	const struct set_package *tie = data;

	return g_str_has_prefix(spec, tie->name) && g_str_has_suffix(spec, tie->build);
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
			    : package->record && !set_package_matches(package, package->record))
			g_ptr_array_remove_index(packages, i);
	}
	return true;
}

bool removal_unlist(const struct channel *channel, const char *label, const GPtrArray *ids,
		    GError **error)
{
	const struct delivery_method *method = delivery_method_of(channel);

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
		    !store_remove_folder(channel->records, folder, error))
			return false;
	}
	return true;
}

bool removal_erase(const struct channel *channel, const char *label, const GPtrArray *ids,
		   GError **error)
{
	/* A store has a copy of a file for each label, and a service one for all. */
	const char *keeper_label = backend_is_store(channel->backend) ? label : NULL;
	g_autoptr(Ledger) ledger = ledger_read(channel, error);
	g_autoptr(Set) set =
		ledger ? unneeded_packages(ledger, label, ids, keeper_label, STATES_KEPT) : NULL;
	struct delivery delivery = { channel, label, set };

	return set && spare_foreign(&delivery, error) &&
	       delivery_method_of(channel)->erase(&delivery, error) &&
	       signatures_remove(&delivery, error) &&
	       erase_attachments(channel, ledger, ids, error);
}
