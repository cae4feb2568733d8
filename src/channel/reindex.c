#include "channel/reindex.h"

#include "base/cancel.h"
#include "base/fs.h"
#include "base/parallel.h"
#include "base/str.h"
#include "channel/backend/store.h"
#include "channel/inventory.h"
#include "channel/page.h"
#include "channel/shards.h"
#include "conda/package.h"
#include "conda/platform.h"

/* What one subdir's index should become. */
struct rebuild {
	const struct ledger *ledger;
	const struct subdir_files *stored;
	struct repodata *old; /* NULL if it was damaged */
	GHashTable *present;  /* the names of the stored files */
	GPtrArray *records;   /* one for each file; NULL for one that stays as it is */
	const char *scratch;
	struct reindex_report *report;
};

static void report_free(void *data)
{
	struct reindex_report *report = data;

	g_free(report->label);
	g_free(report->subdir);
	g_ptr_array_unref(report->added);
	g_ptr_array_unref(report->updated);
	g_ptr_array_unref(report->removed);
	g_free(report);
}

static void rebuild_free(void *data)
{
	struct rebuild *rebuild = data;

	repodata_free(rebuild->old);
	g_hash_table_unref(rebuild->present);
	g_ptr_array_unref(rebuild->records);
	g_clear_pointer(&rebuild->report, report_free);
	g_free(rebuild);
}

static struct rebuild *rebuild_new(const struct ledger *ledger, const struct subdir_files *stored,
				   const char *scratch)
{
	struct rebuild *rebuild = g_new(struct rebuild, 1);

	*rebuild = (struct rebuild){ ledger,
				     stored,
				     NULL,
				     g_hash_table_new(g_str_hash, g_str_equal),
				     package_records_new(),
				     scratch };
	g_ptr_array_set_size(rebuild->records, (int)stored->files->len);
	for (guint i = 0; i < stored->files->len; i++)
		g_hash_table_add(rebuild->present, stored->files->pdata[i]);
	return rebuild;
}

static char *fetch(const struct rebuild *rebuild, const char *file, GError **error)
{
	const struct listing *listing = &rebuild->stored->listing;
	g_autofree char *path = g_strconcat(listing->subdir, "/", file, NULL);

	return channel_fetch(listing->channel, listing->label, path, rebuild->scratch, error);
}

static void discard(const struct rebuild *rebuild, const char *fetched)
{
	if (path_within(fetched, rebuild->scratch))
		fs_remove(fetched, NULL);
}

static bool read_record(size_t index, void *data, GError **error)
{
	struct rebuild *rebuild = data;
	const struct listing *listing = &rebuild->stored->listing;
	const char *file = rebuild->stored->files->pdata[index];

	if (!g_utf8_validate(file, -1, NULL))
		return fail(error, ERR_INVALID, "the name of %s/%s is not UTF-8", listing->subdir,
			    file);
	if (inventory_is_held_back(rebuild->ledger, listing, file))
		return true;
	g_autofree char *local = cancel_check(error) ? fetch(rebuild, file, error) : NULL;

	rebuild->records->pdata[index] = local ? package_record_read(local, error) : NULL;
	if (!rebuild->records->pdata[index])
		return fail_hint(error,
				 "no index was changed; replace or remove %s/%s, and run again",
				 listing->subdir, file);
	discard(rebuild, local);
	return true;
}

static bool read_old_index(struct rebuild *rebuild, GError **error)
{
	const struct listing *listing = &rebuild->stored->listing;
	g_autofree char *folder = listing_folder(listing);
	g_autofree char *key = g_strconcat(folder, REPODATA_FILE, NULL);
	g_autofree char *name = backend_name(listing->channel->backend, key);
	g_autoptr(GBytes) text = NULL;
	g_autoptr(GError) cause = NULL;

	if (!backend_read_optional(listing->channel->backend, key, REPODATA_MAX_BYTES, &text,
				   error))
		return false;
	rebuild->old = repodata_parse(text, listing->subdir, name, &cause);
	if (error_is(cause, ERR_FAILED))
		report_warning("%s; it is rebuilt from nothing", cause->message);
	return rebuild->old || error_is(cause, ERR_FAILED) || fail_with(error, &cause);
}

/* While the bytes are the same, keys that someone added to the record stay. */
static void apply_record(const struct rebuild *rebuild, struct repodata *repodata, const char *file,
			 const struct package_record *read)
{
	g_autoptr(PackageRecord) old = repodata_get(repodata, file);
	bool same_bytes = package_records_same_bytes(old, read);
	g_autoptr(PackageRecord) record =
		same_bytes ? package_record_with_rest_of(read, old) : package_record_ref(read);

	if (!same_bytes && old && old->sha256)
		report_warning("%s/%s has other bytes than were listed, which breaks lock files",
			       rebuild->stored->listing.subdir, file);
	if (repodata_list(repodata, file, record))
		strings_add(old ? rebuild->report->updated : rebuild->report->added, file);
}

/* On a bucket, what was published since the files were listed is not ours to drop. */
static bool is_gone(const struct rebuild *rebuild, const char *file, bool *gone, GError **error)
{
	g_autofree char *folder = listing_folder(&rebuild->stored->listing);
	g_autofree char *key = g_strconcat(folder, file, NULL);
	bool present = g_hash_table_contains(rebuild->present, file);

	if (!present && !strchr(file, '/') && package_has_extension(file) &&
	    !store_has(rebuild->stored->listing.channel->store, key, &present, error))
		return false;
	*gone = !present;
	return true;
}

static bool drop_gone(const struct rebuild *rebuild, struct repodata *repodata, GError **error)
{
	g_autoptr(GPtrArray) listed = repodata_files(repodata);

	for (guint i = 0; i < listed->len; i++) {
		bool gone;

		if (!is_gone(rebuild, listed->pdata[i], &gone, error))
			return false;
		if (gone) {
			strings_add(rebuild->report->removed, listed->pdata[i]);
			repodata_set(repodata, listed->pdata[i], NULL);
		}
	}
	return true;
}

/* True if someone unlisted the file while we were reading. */
static bool was_just_unlisted(const struct rebuild *rebuild, const struct repodata *repodata,
			      const char *file)
{
	return rebuild->old && repodata_has(rebuild->old, file) && !repodata_has(repodata, file);
}

static struct reindex_report *report_new(const struct listing *listing)
{
	struct reindex_report report = { g_strdup(listing->label),
					 g_strdup(listing->subdir),
					 0,
					 strings_new(),
					 strings_new(),
					 strings_new() };

	return g_memdup2(&report, sizeof(report));
}

static bool apply(struct repodata *repodata, void *data, GError **error)
{
	struct rebuild *rebuild = data;
	const struct subdir_files *stored = rebuild->stored;
	g_autoptr(GPtrArray) barred = repodata_removed(repodata);

	g_clear_pointer(&rebuild->report, report_free);
	rebuild->report = report_new(&stored->listing);
	for (guint i = 0; i < stored->files->len; i++) {
		const char *file = stored->files->pdata[i];

		if (rebuild->records->pdata[i] && !strings_contain(barred, file) &&
		    !was_just_unlisted(rebuild, repodata, file))
			apply_record(rebuild, repodata, file, rebuild->records->pdata[i]);
	}
	if (!drop_gone(rebuild, repodata, error))
		return false;
	g_autoptr(GPtrArray) listed = repodata_files(repodata);

	rebuild->report->packages = listed->len;
	return true;
}

static bool add_run_exports(const struct rebuild *rebuild, struct repodata *exports,
			    const GPtrArray *files, GError **error)
{
	for (guint i = 0; i < files->len; i++) {
		const char *file = files->pdata[i];
		g_autofree char *local = fetch(rebuild, file, error);
		g_autoptr(PackageInfo) info =
			local ? package_info_read(local, STRV("run_exports.json"), error) : NULL;

		if (!info)
			return false;
		g_autoptr(PackageRecord) record = package_info_exports_entry(info);

		repodata_set(exports, file, record);
		discard(rebuild, local);
	}
	return true;
}

static bool apply_run_exports(struct repodata *exports, void *data, GError **error)
{
	const struct rebuild *rebuild = data;
	const struct reindex_report *report = rebuild->report;

	for (guint i = 0; i < report->removed->len; i++)
		repodata_set(exports, report->removed->pdata[i], NULL);
	return add_run_exports(rebuild, exports, report->added, error) &&
	       add_run_exports(rebuild, exports, report->updated, error);
}

static bool write_index(struct rebuild *rebuild, const struct reindex_options *options,
			GError **error)
{
	const struct listing *listing = &rebuild->stored->listing;
	g_autofree char *folder = listing_folder(listing);
	struct store *store = listing->channel->store;

	return (!options->drop_shards || shards_drop(store, folder, error)) &&
	       (rebuild->old ? listing_update : listing_replace)(listing, apply, rebuild, error) &&
	       listing_update_run_exports(listing, apply_run_exports, rebuild, error) &&
	       (options->start_shards ? shards_start : shards_repair)(store, folder, error);
}

static bool rehearse(struct rebuild *rebuild, GError **error)
{
	g_autoptr(Repodata) repodata =
		g_steal_pointer(&rebuild->old)
			?: listing_parse(&rebuild->stored->listing, NULL, REPODATA_FILE, error);

	return repodata && apply(repodata, rebuild, error);
}

static bool read_subdir(struct rebuild *rebuild, const struct reindex_options *options,
			GError **error)
{
	const struct listing *listing = &rebuild->stored->listing;
	struct store *store = listing->channel->store;
	g_autofree char *folder = listing_folder(listing);

	return (options->drop_shards || shards_check(store, folder, error)) &&
	       read_old_index(rebuild, error) &&
	       parallel_for(rebuild->stored->files->len,
			    store->backend.folder ? 0 : STORE_PARALLEL_REQUESTS, read_record,
			    rebuild, error);
}

static GPtrArray *reindex_subdirs(const struct ledger *ledger, const GPtrArray *subdirs,
				  const struct reindex_options *options, GError **error)
{
	g_autoptr(TempDir) scratch = temp_dir_new(NULL, error);
	g_autoptr(GPtrArray) rebuilds = g_ptr_array_new_with_free_func(rebuild_free);
	g_autoptr(GPtrArray) reports = g_ptr_array_new_with_free_func(report_free);

	if (!scratch)
		return NULL;
	for (guint i = 0; i < subdirs->len; i++) {
		g_ptr_array_add(rebuilds, rebuild_new(ledger, subdirs->pdata[i], scratch));
		if (!read_subdir(rebuilds->pdata[i], options, error))
			return NULL;
	}
	for (guint i = 0; i < rebuilds->len; i++) {
		struct rebuild *rebuild = rebuilds->pdata[i];

		if (!(options->dry_run ? rehearse(rebuild, error)
				       : write_index(rebuild, options, error)))
			return NULL;
		g_ptr_array_add(reports, g_steal_pointer(&rebuild->report));
	}
	return g_steal_pointer(&reports);
}

/* Naming a subdir, or a folder of downloads, would otherwise index nothing and succeed. */
static bool check_layout(const char *folder, const char *location, GError **error)
{
	g_autoptr(GPtrArray) names = fs_list(folder, error);
	const char *stray = NULL;
	bool has_subdir = false;

	for (guint i = 0; names && i < names->len; i++) {
		has_subdir |= platform_is_known(names->pdata[i]);
		if (package_has_extension(names->pdata[i]))
			stray = names->pdata[i];
	}
	if (stray && has_subdir)
		report_warning("%s/%s is in no subdir, and is not indexed", location, stray);
	if (!stray || has_subdir)
		return names != NULL;
	fail(error, ERR_INVALID, "%s holds packages, but no subdir such as noarch/", location);
	return fail_hint(error, "name the channel's root, or sort loose packages into a channel "
				"with `pkgtool publish`");
}

static bool check_store(const struct channel *channel, GError **error)
{
	struct backend *backend = channel->backend;
	const char *folder = backend->folder;

	if (channel->service)
		return fail(error, ERR_INVALID, "%s writes its own index", backend->location);
	if (folder && !fs_is_dir(folder))
		return fail(error, ERR_INVALID, "%s does not exist", backend->location);
	return (!folder || check_layout(folder, backend->location, error)) &&
	       channel_need_writable(channel, error);
}

GPtrArray *reindex_channel(const struct channel *channel, const struct reindex_options *options,
			   GError **error)
{
	g_autoptr(Lock) lock = NULL;

	if (!check_store(channel, error) ||
	    (!options->dry_run && !store_lock(channel->store, &lock, error)))
		return NULL;
	g_autoptr(Ledger) ledger = ledger_read(channel, error);
	g_autoptr(GPtrArray) subdirs =
		ledger ? inventory_take(channel, ledger, options->label, "noarch", error) : NULL;
	g_autoptr(GPtrArray) reports =
		subdirs ? reindex_subdirs(ledger, subdirs, options, error) : NULL;

	if (reports && !options->dry_run && ledger->entries->len && !page_refresh(channel, error))
		return NULL;
	return g_steal_pointer(&reports);
}
