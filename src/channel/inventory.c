#include "channel/inventory.h"

#include "base/fs.h"
#include "base/str.h"
#include "conda/package.h"
#include "conda/platform.h"

static void shelf_free(void *data)
{
	struct shelf *shelf = data;

	g_free((char *)shelf->listing.label);
	g_free((char *)shelf->listing.subdir);
	g_ptr_array_unref(shelf->files);
	g_free(shelf);
}

struct inventory {
	const struct channel *channel;
	const char *only_label;
	GPtrArray *shelves;
};

/* NULL on a label that was not asked for. */
static struct shelf *get_shelf(struct inventory *inventory, const char *label, const char *subdir)
{
	if (inventory->only_label && !str_equal(label, inventory->only_label))
		return NULL;
	for (guint i = 0; i < inventory->shelves->len; i++) {
		struct shelf *shelf = inventory->shelves->pdata[i];

		if (str_equal(shelf->listing.label, label) &&
		    str_equal(shelf->listing.subdir, subdir))
			return shelf;
	}
	if (!str_equal(subdir, "noarch"))
		get_shelf(inventory, label, "noarch");
	struct shelf *shelf = g_new(struct shelf, 1);

	*shelf = (struct shelf){ { inventory->channel, g_strdup(label), g_strdup(subdir) },
				 strings_new() };
	g_ptr_array_add(inventory->shelves, shelf);
	return shelf;
}

static void add_key(struct inventory *inventory, const char *key)
{
	g_autofree char *file = g_path_get_basename(key);
	g_autofree char *folder = g_path_get_dirname(key);
	g_autofree char *subdir = g_path_get_basename(folder);
	g_autofree char *above = g_path_get_dirname(folder);
	bool at_root = str_equal(above, ".");
	const char *label = at_root ? LABEL_MAIN : path_within(above, "label");
	bool is_package = package_has_extension(file) && *file != '.';

	if (!label || !platform_is_known(subdir) ||
	    !(is_package || g_str_has_prefix(file, "repodata")) ||
	    !(at_root || (label_check(label, NULL) && !str_equal(label, LABEL_MAIN))))
		return;
	struct shelf *shelf = get_shelf(inventory, label, subdir);

	if (shelf && is_package)
		strings_add(shelf->files, file);
}

static bool add_keys(struct inventory *inventory, GError **error)
{
	struct backend *store = inventory->channel->backend;
	g_autoptr(GPtrArray) keys = store->ops->list(store, "", error);

	for (guint i = 0; keys && i < keys->len; i++)
		add_key(inventory, keys->pdata[i]);
	return keys != NULL;
}

static void add_published(struct inventory *inventory, const struct ledger *ledger)
{
	for (guint i = 0; i < ledger->entries->len; i++) {
		const struct ledger_entry *entry = ledger->entries->pdata[i];

		if (entry->state != ENTRY_PUBLISHED || !ledger_entry_is_on(ledger, entry, NULL))
			continue;
		for (guint j = 0; j < entry->set->packages->len; j++) {
			g_autofree char *subdir =
				set_package_subdir(entry->set->packages->pdata[j]);

			get_shelf(inventory, entry->label, subdir);
		}
	}
}

GPtrArray *inventory_take(const struct channel *channel, const struct ledger *ledger,
			  const char *label, GError **error)
{
	g_autoptr(GPtrArray) shelves = g_ptr_array_new_with_free_func(shelf_free);
	struct inventory inventory = { channel, label, shelves };
	bool can_list = channel->backend->ops->list != NULL;

	if (can_list && !add_keys(&inventory, error))
		return NULL;
	add_published(&inventory, ledger);
	if (!shelves->len)
		get_shelf(&inventory, label ?: LABEL_MAIN, can_list ? "noarch" : platform_native());
	return g_steal_pointer(&shelves);
}

bool inventory_is_held_back(const struct ledger *ledger, const struct listing *listing,
			    const char *file)
{
	g_autofree char *path = g_strconcat(listing->subdir, "/", file, NULL);

	for (guint i = 0; i < ledger->entries->len; i++) {
		const struct ledger_entry *entry = ledger->entries->pdata[i];
		bool is_off = entry->state != ENTRY_PUBLISHED && entry->state != ENTRY_PRUNED &&
			      ledger_entry_is_on(ledger, entry, listing->label);
		const struct set_package *package = is_off ? set_find(entry->set, path) : NULL;

		if (package)
			return !ledger_needs(ledger, listing->label, STATE_BIT(ENTRY_PUBLISHED),
					     package);
	}
	return false;
}
