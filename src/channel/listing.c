#include "channel/listing.h"

#include "base/str.h"
#include "channel/backend/store.h"
#include "channel/channeldata.h"
#include "channel/index_copies.h"

#define RUN_EXPORTS_FILE "run_exports.json"

char *listing_folder(const struct listing *listing)
{
	g_autofree char *folder = g_strconcat(listing->subdir, "/", NULL);

	return channel_key(listing->channel, listing->label, folder);
}

static char *file_key(const struct listing *listing, const char *name)
{
	g_autofree char *folder = listing_folder(listing);

	return g_strconcat(folder, name, NULL);
}

struct repodata *listing_parse(const struct listing *listing, GBytes *text, const char *name,
			       GError **error)
{
	g_autofree char *key = file_key(listing, name);
	g_autofree char *shown = store_name(listing->channel->backend, key);
	struct repodata *repodata = repodata_parse(text, listing->subdir, shown, error);

	if (error && error_is(*error, ERR_FAILED) && backend_is_store(listing->channel->backend))
		fail_hint(error, "`pkgtool index` rebuilds an index from the package files");
	return repodata;
}

struct repodata *listing_read(const struct listing *listing, GError **error)
{
	g_autofree char *key = file_key(listing, REPODATA_FILE);
	g_autoptr(GBytes) text = NULL;

	if (!store_read_optional(listing->channel->backend, key, REPODATA_MAX_BYTES, &text, error))
		return NULL;
	return listing_parse(listing, text, REPODATA_FILE, error);
}

struct repodata *listing_read_as_client(const struct listing *listing, GError **error)
{
	struct backend *backend = listing->channel->backend;
	g_autofree char *folder = listing_folder(listing);
	g_autoptr(GBytes) text = NULL;
	g_autoptr(GError) cause = NULL;

	/* Some servers refuse a file that they lack instead of saying that it is absent. */
	if (!index_copy_read(backend, folder, ".zst", &text, &cause) && backend_is_store(backend))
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
	g_autofree char *key = file_key(update->listing, update->name);

	return store_update(update->listing->channel->backend, key, REPODATA_MAX_BYTES, edit,
			    update, error);
}

static bool refresh_copies(const struct listing *listing, GError **error)
{
	g_autofree char *folder = listing_folder(listing);

	return index_copies_refresh(listing->channel->backend, folder, error) &&
	       channeldata_refresh(listing, error);
}

bool listing_update(const struct listing *listing, listing_editor edit, void *data, GError **error)
{
	struct update update = { listing, REPODATA_FILE, true, edit, data };

	return update_file(&update, edit_text, error) && refresh_copies(listing, error);
}

static bool replace_text(GBytes *text, GBytes **replacement, void *data, GError **error)
{
	const struct update *update = data;
	g_autoptr(Repodata) repaired = listing_parse(update->listing, text, update->name, NULL);

	return edit_text(repaired ? text : NULL, replacement, data, error);
}

bool listing_replace(const struct listing *listing, listing_editor edit, void *data, GError **error)
{
	struct update update = { listing, REPODATA_FILE, true, edit, data };

	return update_file(&update, replace_text, error) && refresh_copies(listing, error);
}

bool listing_update_run_exports(const struct listing *listing, listing_editor edit, void *data,
				GError **error)
{
	struct update update = { listing, RUN_EXPORTS_FILE, false, edit, data };
	struct backend *store = listing->channel->backend;
	g_autofree char *folder = listing_folder(listing);
	g_autofree char *key = file_key(listing, RUN_EXPORTS_FILE);
	bool present;

	return store_has(store, key, &present, error) &&
	       (!present || (update_file(&update, edit_text, error) &&
			     index_compressed_refresh(store, folder, RUN_EXPORTS_FILE, error)));
}

static bool change_nothing(struct repodata *repodata G_GNUC_UNUSED, void *data G_GNUC_UNUSED,
			   GError **error G_GNUC_UNUSED)
{
	return true;
}

bool listing_create(const struct listing *listing, GError **error)
{
	g_autofree char *key = file_key(listing, REPODATA_FILE);
	bool present;

	return store_has(listing->channel->backend, key, &present, error) &&
	       (present || listing_update(listing, change_nothing, NULL, error));
}

json_t *run_exports_record(json_t *run_exports)
{
	return json_pack("{s:o}", "run_exports",
			 json_is_object(run_exports) ? json_incref(run_exports) : json_object());
}
