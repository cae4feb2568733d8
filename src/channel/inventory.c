#include "channel/inventory.h"

#include "base/fs.h"
#include "base/str.h"
#include "channel/simple_page.h"
#include "conda/package.h"
#include "conda/platform.h"
#include "conda/wheel.h"

static void subdir_files_free(void *data)
{
	struct subdir_files *stored = data;

	g_free((char *)stored->listing.label);
	g_free((char *)stored->listing.subdir);
	g_ptr_array_unref(stored->files);
	g_free(stored);
}

bool subdir_is_of_wheels(const struct subdir_files *stored)
{
	return str_equal(stored->listing.subdir, WHEEL_SUBDIR);
}

struct inventory {
	const struct channel *channel;
	const char *only_label;
	GPtrArray *subdirs;
	bool with_wheels;
};

/* NULL for what was not asked for. */
static struct subdir_files *get_subdir(struct inventory *inventory, const char *label,
				       const char *subdir)
{
	if ((inventory->only_label && !str_equal(label, inventory->only_label)) ||
	    (!inventory->with_wheels && str_equal(subdir, WHEEL_SUBDIR)))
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

static bool is_package_name(const char *subdir, const char *file)
{
	return (str_equal(subdir, WHEEL_SUBDIR)
			? wheel_has_extension(file)
			: platform_is_known(subdir) && package_has_extension(file)) &&
	       *file != '.' && !strchr(file, '/');
}

/* The label of a key whose last `depth` parts are its `*path` within that label, or NULL. */
static char *split_key(const char *key, int depth, const char **path)
{
	const char *start = key + strlen(key);

	while (start > key && (start[-1] != '/' || --depth))
		start--;
	*path = start;
	if (start == key)
		return depth == 1 ? g_strdup(LABEL_MAIN) : NULL;
	g_autofree char *folder = g_strndup(key, (size_t)(start - 1 - key));
	const char *label = path_within(folder, "label");

	return label && label_check(label, NULL) && !str_equal(label, LABEL_MAIN) ? g_strdup(label)
										  : NULL;
}

static void add_file(struct inventory *inventory, const char *key)
{
	const char *path;
	g_autofree char *label = split_key(key, 2, &path);
	g_autofree char *subdir = g_path_get_dirname(path);
	g_autofree char *file = g_path_get_basename(path);
	bool is_package = is_package_name(subdir, file);

	if (!label ||
	    !(is_package || (platform_is_known(subdir) && g_str_has_prefix(file, "repodata"))))
		return;
	struct subdir_files *stored = get_subdir(inventory, label, subdir);

	if (stored && is_package)
		strings_add(stored->files, file);
}

/* A page may link to wheels that are all gone. */
static void add_page(struct inventory *inventory, const char *key)
{
	const char *path;
	g_autofree char *label = split_key(key, 3, &path);
	g_autofree char *project = label ? simple_page_project(path) : NULL;

	if (project)
		get_subdir(inventory, label, WHEEL_SUBDIR);
}

static bool add_keys(struct inventory *inventory, GError **error)
{
	struct store *store = inventory->channel->store;
	g_autofree char *root =
		channel_key(inventory->channel, inventory->only_label ?: LABEL_MAIN, "");
	g_autoptr(GPtrArray) keys = store->ops->list(store, root, error);

	for (guint i = 0; keys && i < keys->len; i++) {
		add_file(inventory, keys->pdata[i]);
		add_page(inventory, keys->pdata[i]);
	}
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
	struct inventory inventory = { channel, label, subdirs, .with_wheels = true };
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

		if (is_package_name(listing->subdir, file))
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
