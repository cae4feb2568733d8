#include "channel/inventory.h"

#include "base/fs.h"
#include "base/str.h"
#include "conda/package.h"
#include "conda/platform.h"

static void subdir_files_free(void *data)
{
	struct subdir_files *stored = data;

	g_free((char *)stored->listing.label);
	g_free((char *)stored->listing.subdir);
	g_ptr_array_unref(stored->files);
	g_free(stored);
}

struct inventory {
	const struct channel *channel;
	const char *only_label;
	GPtrArray *subdirs;
};

/* NULL on a label that was not asked for. */
static struct subdir_files *get_subdir(struct inventory *inventory, const char *label,
				       const char *subdir)
{
	if (inventory->only_label && !str_equal(label, inventory->only_label))
		return NULL;
	for (guint i = 0; i < inventory->subdirs->len; i++) {
		struct subdir_files *stored = inventory->subdirs->pdata[i];

		if (str_equal(stored->listing.label, label) &&
		    str_equal(stored->listing.subdir, subdir))
			return stored;
	}
	if (!str_equal(subdir, "noarch"))
		get_subdir(inventory, label, "noarch");
	struct subdir_files *stored = g_new(struct subdir_files, 1);

	*stored = (struct subdir_files){ { inventory->channel, g_strdup(label), g_strdup(subdir) },
					 strings_new() };
	g_ptr_array_add(inventory->subdirs, stored);
	return stored;
}

static bool is_package_name(const char *file)
{
	return package_has_extension(file) && *file != '.' && !strchr(file, '/');
}

static void add_key(struct inventory *inventory, const char *key)
{
	g_autofree char *file = g_path_get_basename(key);
	g_autofree char *folder = g_path_get_dirname(key);
	g_autofree char *subdir = g_path_get_basename(folder);
	g_autofree char *above = g_path_get_dirname(folder);
	bool at_root = str_equal(above, ".");
	const char *label = at_root ? LABEL_MAIN : path_within(above, "label");
	bool is_package = is_package_name(file);

	if (!label || !platform_is_known(subdir) ||
	    !(is_package || g_str_has_prefix(file, "repodata")) ||
	    !(at_root || (label_check(label, NULL) && !str_equal(label, LABEL_MAIN))))
		return;
	struct subdir_files *stored = get_subdir(inventory, label, subdir);

	if (stored && is_package)
		strings_add(stored->files, file);
}

static bool add_keys(struct inventory *inventory, GError **error)
{
	struct store *store = inventory->channel->store;
	g_autofree char *root =
		channel_key(inventory->channel, inventory->only_label ?: LABEL_MAIN, "");
	g_autoptr(GPtrArray) keys = store->ops->list(store, root, error);

	for (guint i = 0; keys && i < keys->len; i++)
		add_key(inventory, keys->pdata[i]);
	for (guint i = 0; i < inventory->subdirs->len; i++)
		strings_sort(((struct subdir_files *)inventory->subdirs->pdata[i])->files);
	return keys != NULL;
}

static void add_published(struct inventory *inventory, const struct ledger *ledger)
{
	for (guint i = 0; i < ledger->entries->len; i++) {
		const struct ledger_entry *entry = ledger->entries->pdata[i];

		if (entry->state == ENTRY_PRUNED ||
		    (entry->state != ENTRY_PUBLISHED && inventory->channel->store) ||
		    !ledger_entry_is_on(ledger, entry, NULL))
			continue;
		for (guint j = 0; j < entry->set->packages->len; j++) {
			g_autofree char *subdir =
				set_package_subdir(entry->set->packages->pdata[j]);

			get_subdir(inventory, entry->label, subdir);
		}
	}
}

GPtrArray *inventory_take(const struct channel *channel, const char *label, const char *platform,
			  struct ledger **ledger, GError **error)
{
	g_autoptr(GPtrArray) subdirs = g_ptr_array_new_with_free_func(subdir_files_free);
	struct inventory inventory = { channel, label, subdirs };
	bool can_list = channel->store != NULL;

	if ((can_list && !add_keys(&inventory, error)) || !(*ledger = ledger_read(channel, error)))
		return NULL;
	add_published(&inventory, *ledger);
	if (!subdirs->len)
		get_subdir(&inventory, label ?: LABEL_MAIN, can_list ? "noarch" : platform);
	return g_steal_pointer(&subdirs);
}

GPtrArray *inventory_of_store(const struct channel *channel, const char *label, GError **error)
{
	g_autoptr(GPtrArray) subdirs = g_ptr_array_new_with_free_func(subdir_files_free);

	return add_keys(&(struct inventory){ channel, label, subdirs }, error)
		       ? g_steal_pointer(&subdirs)
		       : NULL;
}

GPtrArray *inventory_of_subdir(const struct listing *listing, GError **error)
{
	struct store *store = listing->channel->store;
	g_autofree char *folder = listing_folder(listing);
	g_autoptr(GPtrArray) keys = store->ops->list(store, folder, error);
	GPtrArray *files = keys ? strings_new() : NULL;

	for (guint i = 0; keys && i < keys->len; i++) {
		const char *file = (const char *)keys->pdata[i] + strlen(folder);

		if (is_package_name(file))
			strings_add(files, file);
	}
	if (files)
		strings_sort(files);
	return files;
}

bool inventory_is_held_back(const struct holdings *holdings, const char *subdir, const char *file)
{
	const struct holding *holding = holdings_find(holdings, subdir, file);

	return holding && !(holding->states & STATES_SHOWN) &&
	       holding->states != STATE_BIT(ENTRY_PRUNED) && !holding->package->is_tie;
}
