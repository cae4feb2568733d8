#include "channel/shelf.h"

#include "base/cancel.h"
#include "base/fs.h"
#include "base/parallel.h"
#include "base/str.h"
#include "conda/package.h"
#include "conda/tie.h"
#include "conda/wheel.h"

struct shelf {
	GHashTable *packages; /* from a key to its struct shelved */
	GHashTable *folders;  /* from a subdir's key to its files */
	GMutex mutex;         /* guards `packages` during shelf_read */
};

struct shelved {
	struct package_record *record, *run_exports; /* NULL for a damaged file */
};

static void shelved_free(void *data)
{
	struct shelved *shelved = data;

	package_record_unref(shelved->record);
	package_record_unref(shelved->run_exports);
	g_free(shelved);
}

struct shelf *shelf_new(void)
{
	struct shelf *shelf = g_new(struct shelf, 1);

	shelf->packages = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, shelved_free);
	shelf->folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
					       (GDestroyNotify)g_ptr_array_unref);
	g_mutex_init(&shelf->mutex);
	return shelf;
}

void shelf_free(struct shelf *shelf)
{
	g_hash_table_unref(shelf->packages);
	g_hash_table_unref(shelf->folders);
	g_mutex_clear(&shelf->mutex);
	g_free(shelf);
}

static void put(struct shelf *shelf, char *key, const struct package_record *record,
		const struct package_record *run_exports)
{
	struct shelved shelved = { package_record_ref(record), package_record_ref(run_exports) };
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shelf->mutex);

	g_hash_table_insert(shelf->packages, key, g_memdup2(&shelved, sizeof shelved));
}

void shelf_add_set(struct shelf *shelf, const struct channel *channel, const char *label,
		   const struct set *set)
{
	for (guint i = 0; i < set->packages->len; i++) {
		const struct set_package *package = set->packages->pdata[i];

		if (!package->is_tie)
			put(shelf, channel_key(channel, label, package->path), package->listed,
			    package->run_exports);
	}
}

static const struct shelved *find(const struct shelf *shelf, const struct listing *listing,
				  const char *file)
{
	g_autofree char *key = listing_key(listing, file);

	return g_hash_table_lookup(shelf->packages, key);
}

struct reading {
	struct shelf *shelf;
	const struct listing *listing;
	const GPtrArray *files;
	bool strict;
	const char *scratch;
};

static bool read_local(const struct reading *reading, const char *file, const char *local,
		       GError **error)
{
	g_autoptr(PackageRecord) run_exports = NULL;
	g_autoptr(PackageRecord) record = NULL;

	if (!g_utf8_validate(file, -1, NULL))
		fail(error, ERR_INVALID, "the name of %s/%s is not UTF-8", reading->listing->subdir,
		     file);
	else if (wheel_has_extension(file))
		record = wheel_record_read(local, error);
	else
		record = package_records_read(local, &run_exports, error);
	put(reading->shelf, listing_key(reading->listing, file), record, run_exports);
	if (path_within(local, reading->scratch))
		fs_remove(local, NULL);
	return record != NULL;
}

static bool read_file(size_t index, void *data, GError **error)
{
	const struct reading *reading = data;
	const struct listing *listing = reading->listing;
	const char *file = reading->files->pdata[index];
	g_autofree char *path = g_strconcat(listing->subdir, "/", file, NULL);
	g_autoptr(GError) cause = NULL;

	if (!cancel_check(error))
		return false;
	g_autofree char *local =
		channel_fetch(listing->channel, listing->label, path, reading->scratch, &cause);

	if (!local)
		return error_is(cause, ERR_NOT_FOUND) || fail_with(error, &cause);
	if (read_local(reading, file, local, &cause))
		return true;
	if (!reading->strict && error_is(cause, ERR_INVALID)) {
		report_warning("%s; it is not listed", cause->message);
		return true;
	}
	fail_hint(&cause, "no index was changed; replace or remove %s, and run again", path);
	return fail_with(error, &cause);
}

bool shelf_read(struct shelf *shelf, const struct listing *listing, const GPtrArray *files,
		bool strict, GError **error)
{
	g_autoptr(GPtrArray) unknown = g_ptr_array_new();

	for (guint i = 0; i < files->len; i++)
		if (!find(shelf, listing, files->pdata[i]))
			g_ptr_array_add(unknown, files->pdata[i]);
	if (!unknown->len)
		return true;
	g_autoptr(TempDir) scratch = temp_dir_new(NULL, error);

	return scratch &&
	       parallel_for(unknown->len,
			    listing->channel->backend->folder ? 0 : STORE_PARALLEL_REQUESTS,
			    read_file,
			    &(struct reading){ shelf, listing, unknown, strict, scratch }, error);
}

const struct package_record *shelf_record(const struct shelf *shelf, const struct listing *listing,
					  const char *file)
{
	const struct shelved *shelved = find(shelf, listing, file);

	return shelved ? shelved->record : NULL;
}

const struct package_record *shelf_run_exports(const struct shelf *shelf,
					       const struct listing *listing, const char *file)
{
	const struct shelved *shelved = find(shelf, listing, file);

	return shelved ? shelved->run_exports : NULL;
}

static gboolean is_tie(void *key G_GNUC_UNUSED, void *value, void *data G_GNUC_UNUSED)
{
	const struct package_record *record = ((const struct shelved *)value)->record;

	return record && tie_matches(record->name, record->version, record->build);
}

void shelf_forget_ties(struct shelf *shelf)
{
	g_hash_table_foreach_remove(shelf->packages, is_tie, NULL);
}

const GPtrArray *shelf_files(const struct shelf *shelf, const struct listing *listing)
{
	g_autofree char *folder = listing_folder(listing);

	return g_hash_table_lookup(shelf->folders, folder);
}

void shelf_set_files(struct shelf *shelf, const struct listing *listing, GPtrArray *files)
{
	g_hash_table_insert(shelf->folders, listing_folder(listing), g_ptr_array_ref(files));
}
