#include "channel/output_index.h"

#include "base/fs.h"
#include "base/str.h"
#include "channel/backend/store.h"
#include "channel/listing.h"
#include "channel/open.h"
#include "channel/shards.h"
#include "conda/platform.h"

struct subdir_changes {
	const char *subdir;
	GHashTable *changes;
};

static bool apply_changes(struct repodata *repodata, void *data, GError **error G_GNUC_UNUSED)
{
	const struct subdir_changes *update = data;
	GHashTableIter each;
	void *path, *record;

	g_hash_table_iter_init(&each, update->changes);
	while (g_hash_table_iter_next(&each, &path, &record)) {
		const char *file = path_within(path, update->subdir);

		if (file)
			repodata_set(repodata, file, record);
	}
	return true;
}

static bool update_subdir(const struct channel *channel, const char *subdir, GHashTable *changes,
			  GError **error)
{
	struct listing listing = { channel, LABEL_MAIN, subdir };
	g_autofree char *folder = listing_folder(&listing);

	/* rattler-build may have used the same folder, and makes its shards again when it does. */
	return shards_drop(channel->store, folder, error) &&
	       listing_update(&listing, apply_changes, &(struct subdir_changes){ subdir, changes },
			      error);
}

bool output_index_update(const char *folder, GHashTable *changes, GError **error)
{
	g_autoptr(Store) directory = store_open(folder, error);
	g_autofree const char **paths =
		(const char **)g_hash_table_get_keys_as_array(changes, NULL);
	g_autoptr(GPtrArray) subdirs = strings_new();
	g_autoptr(Lock) lock = NULL;

	if (!directory)
		return false;
	directory_use_for_output(directory);
	strings_add(subdirs, "noarch");
	for (const char **path = paths; *path; path++) {
		g_autofree char *subdir = g_path_get_dirname(*path);

		if (platform_is_known(subdir))
			strings_add_unique(subdirs, subdir);
	}
	if (!store_lock(directory, &lock, error))
		return false;
	for (guint i = 0; i < subdirs->len; i++)
		if (!update_subdir(&(struct channel){ &directory->backend, directory },
				   subdirs->pdata[i], changes, error))
			return false;
	return true;
}

GHashTable *output_changes_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
				     (GDestroyNotify)package_record_unref);
}
