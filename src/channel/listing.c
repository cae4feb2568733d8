#include "channel/listing.h"

#include "base/str.h"
#include "channel/backend/store.h"
#include "channel/index_copies.h"
#include "conda/package.h"
#include "conda/version.h"

#define CHANNELDATA_FILE "channeldata.json"

/* Maps each listed name to its highest version. */
static json_t *newest_versions(const struct repodata *repodata)
{
	g_autoptr(GPtrArray) files = repodata_files(repodata);
	json_t *versions = json_object();

	for (guint i = 0; i < files->len; i++) {
		g_autoptr(PackageId) id = package_id_from_file_name(files->pdata[i]);
		const char *newest = id ? json_get_text(versions, id->name) : NULL;

		if (id && (!newest || version_compare(id->version, newest) > 0))
			json_set_text(versions, id->name, id->version);
	}
	return versions;
}

/* Returns how many subdirs the summary then has. */
static guint set_subdir(json_t *summary, const char *subdir, bool present)
{
	g_autoptr(GPtrArray) subdirs = json_to_strings(json_object_get(summary, "subdirs"));
	guint position;

	if (g_ptr_array_find_with_equal_func(subdirs, subdir, g_str_equal, &position))
		g_ptr_array_remove_index(subdirs, position);
	if (present)
		strings_add(subdirs, subdir);
	strings_sort(subdirs);
	json_object_set_new(summary, "subdirs", json_from_strings(subdirs));
	return subdirs->len;
}

static void update_packages(json_t *packages, const char *subdir, json_t *versions)
{
	const char *name;
	json_t *value;
	void *next;

	json_object_foreach(versions, name, value)
		if (!json_object_get(packages, name))
			json_object_set_new(packages, name, json_object());
	json_object_foreach_safe(packages, next, name, value) {
		const char *version = json_get_text(versions, name);
		bool had_subdirs = json_array_size(json_object_get(value, "subdirs")) > 0;
		guint subdirs = set_subdir(value, subdir, version != NULL);

		if (!subdirs && had_subdirs)
			json_object_del(packages, name);
		else if (version &&
			 (subdirs == 1 ||
			  version_compare(version, json_get_text(value, "version") ?: "0") > 0))
			json_set_text(value, "version", version);
	}
}

static bool update_summary(GBytes *text, GBytes **replacement, void *data, GError **error)
{
	const struct listing *listing = data;
	g_autoptr(json_t) before =
		text ? json_parse(g_bytes_get_data(text, NULL), g_bytes_get_size(text), "", NULL)
		     : NULL;

	/* No client needs the file, so one that we cannot read is no reason to stop. */
	if (json_get_int(before, "channeldata_version") != 1)
		return true;
	g_autoptr(Repodata) repodata = listing_read(listing, error);

	if (!repodata)
		return false;
	g_autoptr(json_t) versions = newest_versions(repodata);
	g_autoptr(json_t) after = json_deep_copy(before);

	set_subdir(after, listing->subdir, true);
	update_packages(json_object_get(after, "packages"), listing->subdir, versions);
	if (!json_equal(before, after)) {
		char *changed = json_pretty(after);

		*replacement = g_bytes_new_take(changed, strlen(changed));
	}
	return true;
}

/* conda-index can leave channeldata.json, a summary by name, at a label's root. If there is one,
 * this brings its names, versions and subdirs into line with one subdir's index. */
static bool channeldata_refresh(const struct listing *listing, GError **error)
{
	g_autofree char *key = channel_key(listing->channel, listing->label, CHANNELDATA_FILE);

	return store_update(listing->channel->store, key, JSON_MAX_BYTES, update_summary,
			    (void *)listing, error);
}

#define RUN_EXPORTS_FILE "run_exports.json"

char *listing_folder(const struct listing *listing)
{
	g_autofree char *folder = g_strconcat(listing->subdir, "/", NULL);

	return channel_key(listing->channel, listing->label, folder);
}

char *listing_key(const struct listing *listing, const char *name)
{
	g_autofree char *folder = listing_folder(listing);

	return g_strconcat(folder, name, NULL);
}

struct repodata *listing_parse(const struct listing *listing, GBytes *text, const char *name,
			       GError **error)
{
	g_autofree char *key = listing_key(listing, name);
	g_autofree char *shown = backend_name(listing->channel->backend, key);
	struct repodata *repodata = repodata_parse(text, listing->subdir, shown, error);

	if (error && error_is(*error, ERR_FAILED) && listing->channel->store)
		fail_hint(error, "`pkgtool index` rebuilds an index from the package files");
	return repodata;
}

bool listing_read_text(const struct listing *listing, GBytes **text, char **version, GError **error)
{
	struct backend *backend = listing->channel->backend;
	g_autofree char *key = listing_key(listing, REPODATA_FILE);
	g_autoptr(GError) cause = NULL;

	*text = backend->ops->read(backend, key, REPODATA_MAX_BYTES, version, &cause);
	return *text || error_is(cause, ERR_NOT_FOUND) || fail_with(error, &cause);
}

struct repodata *listing_read(const struct listing *listing, GError **error)
{
	g_autoptr(GBytes) text = NULL;

	return listing_read_text(listing, &text, NULL, error)
		       ? listing_parse(listing, text, REPODATA_FILE, error)
		       : NULL;
}

struct repodata *listing_read_as_client(const struct listing *listing, GError **error)
{
	struct backend *backend = listing->channel->backend;
	g_autofree char *folder = listing_folder(listing);
	g_autoptr(GBytes) text = NULL;
	g_autoptr(GError) cause = NULL;

	if (!index_copy_read(backend, folder, ".zst", &text, &cause) &&
	    backend->ops->admits_absence)
		return or_null(fail_with(error, &cause));
	return text ? listing_parse(listing, text, REPODATA_FILE ".zst", error)
		    : listing_read(listing, error);
}

struct update {
	const struct listing *listing;
	const char *name;
	bool create;
	listing_editor edit;
	void *data;
};

static bool edit_text(GBytes *text, GBytes **replacement, void *data, GError **error)
{
	const struct update *update = data;

	if (!text && !update->create)
		return true;
	g_autoptr(Repodata) repodata = listing_parse(update->listing, text, update->name, error);

	if (!repodata || !update->edit(repodata, update->data, error))
		return false;
	if (!text || repodata_changed(repodata))
		*replacement = repodata_to_bytes(repodata);
	return true;
}

static bool update_file(struct update *update, store_editor edit, GError **error)
{
	g_autofree char *key = listing_key(update->listing, update->name);

	return store_update(update->listing->channel->store, key, REPODATA_MAX_BYTES, edit, update,
			    error);
}

bool listing_refresh_copies(const struct listing *listing, GError **error)
{
	g_autofree char *folder = listing_folder(listing);

	return index_copies_refresh(listing->channel->store, folder, error) &&
	       channeldata_refresh(listing, error);
}

bool listing_update(const struct listing *listing, listing_editor edit, void *data, GError **error)
{
	struct update update = { listing, REPODATA_FILE, true, edit, data };

	return update_file(&update, edit_text, error) && listing_refresh_copies(listing, error);
}

bool listing_update_run_exports(const struct listing *listing, listing_editor edit, void *data,
				GError **error)
{
	struct update update = { listing, RUN_EXPORTS_FILE, false, edit, data };
	struct store *store = listing->channel->store;
	g_autofree char *folder = listing_folder(listing);
	g_autofree char *key = listing_key(listing, RUN_EXPORTS_FILE);
	bool present;

	return store_has(store, key, &present, error) &&
	       (!present || (update_file(&update, edit_text, error) &&
			     index_compressed_refresh(store, folder, RUN_EXPORTS_FILE, error)));
}

bool listing_swap(const struct listing *listing, const struct repodata *repodata,
		  const char *version, GError **error)
{
	struct store *store = listing->channel->store;
	g_autofree char *key = listing_key(listing, REPODATA_FILE);
	g_autoptr(GBytes) text = repodata_to_bytes(repodata);
	struct write_options options = { version ? WRITE_IF_UNCHANGED : WRITE_IF_ABSENT, version };

	return store->ops->write(store, key, text, &options, error);
}
