#include "channel/output_index.h"

#include "base/fs.h"
#include "base/str.h"
#include "channel/backend/directory.h"
#include "channel/backend/store.h"
#include "channel/index_copies.h"
#include "channel/listing.h"

struct subdir_changes {
	const char *subdir;
	json_t *changes;
};

static bool apply_changes(struct repodata *repodata, void *data, GError **error G_GNUC_UNUSED)
{
	const struct subdir_changes *update = data;
	const char *path;
	json_t *record;

	json_object_foreach(update->changes, path, record) {
		const char *file = path_within(path, update->subdir);

		if (file)
			repodata_set(repodata, file, json_is_null(record) ? NULL : record);
	}
	return true;
}

static bool update_subdir(const struct channel *channel, const char *subdir, json_t *changes,
			  GError **error)
{
	struct listing listing = { channel, LABEL_MAIN, subdir };
	g_autofree char *folder = listing_folder(&listing);

	/* rattler-build may have used the same folder, and makes its shards again when it does. */
	return index_shards_drop(channel->backend, folder, error) &&
	       listing_update(&listing, apply_changes, &(struct subdir_changes){ subdir, changes },
			      error);
}

bool output_index_update(const char *folder, const json_t *changes, GError **error)
{
	g_autoptr(Backend) directory = backend_open(folder, error);
	g_autoptr(GPtrArray) subdirs = strings_new();
	g_autoptr(Lock) lock = NULL;
	const char *path;
	json_t *record;

	if (!directory)
		return false;
	directory_use_for_output(directory);
	strings_add(subdirs, "noarch");
	json_object_foreach((json_t *)changes, path, record) {
		g_autofree char *subdir = g_path_get_dirname(path);

		strings_add_unique(subdirs, subdir);
	}
	if (!store_lock(directory, &lock, error))
		return false;
	for (guint i = 0; i < subdirs->len; i++)
		if (!update_subdir(&(struct channel){ directory }, subdirs->pdata[i],
				   (json_t *)changes, error))
			return false;
	return true;
}
