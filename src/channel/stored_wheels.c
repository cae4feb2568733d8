#include "channel/stored_wheels.h"

#include "base/str.h"
#include "channel/gates.h"
#include "channel/simple_page.h"
#include "conda/wheel.h"

static bool add_projects_with_page(const struct listing *listing, GPtrArray *projects,
				   GError **error)
{
	struct store *store = listing->channel->store;
	g_autofree char *folder = channel_key(listing->channel, listing->label, SIMPLE_FOLDER "/");
	g_autoptr(GPtrArray) keys = store->ops->list(store, folder, error);

	for (const char *const *key = strings_vector(keys); *key; key++) {
		g_autofree char *project =
			simple_page_project(*key + strlen(folder) - strlen(SIMPLE_FOLDER "/"));

		if (project)
			sorted_strings_add_unique(projects, project);
	}
	return keys != NULL;
}

GPtrArray *stored_wheels_projects(const struct listing *listing, const struct holdings *holdings,
				  const GPtrArray *files, GError **error)
{
	g_autoptr(GPtrArray) projects = strings_new();

	if (files && listing->channel->store && !add_projects_with_page(listing, projects, error))
		return NULL;
	for (guint i = 0; i < holdings->all->len; i++) {
		const struct holding *holding = holdings->all->pdata[i];

		if (holding->package->is_wheel)
			sorted_strings_add_unique(projects, holding->package->record->name);
	}
	for (const char *const *file = strings_vector(files); *file; file++) {
		g_autoptr(WheelId) id = wheel_id_from_file_name(*file, NULL);

		if (id)
			sorted_strings_add_unique(projects, id->name);
	}
	return g_steal_pointer(&projects);
}

char *stored_wheel_metadata_key(const struct listing *listing, const char *file)
{
	g_autofree char *key = listing_key(listing, file);

	return g_strconcat(key, SIMPLE_METADATA_SUFFIX, NULL);
}

static bool write_metadata(const struct listing *listing, const struct set_package *wheel,
			   const struct wheel_info *info, GError **error)
{
	g_autofree char *key = stored_wheel_metadata_key(listing, set_package_file_name(wheel));

	return store_put(listing->channel->store, key, SIMPLE_METADATA_MAX_BYTES, info->metadata,
			 error);
}

bool stored_wheel_describe(const struct listing *listing, const struct set_package *wheel,
			   GError **error)
{
	g_autoptr(WheelInfo) info = wheel_info_read(wheel->file, error);

	return info && write_metadata(listing, wheel, info, error);
}

static bool describe_from_store(const struct listing *listing, const struct set_package *wheel,
				GError **error)
{
	struct backend *backend = listing->channel->backend;
	const char *file = set_package_file_name(wheel);
	g_autofree char *key = listing_key(listing, file);
	g_autoptr(ByteSource) source = backend->ops->open_file(backend, key, error);
	g_autoptr(WheelInfo) info = source ? wheel_info_read_source(source, file, error) : NULL;

	return info && write_metadata(listing, wheel, info, error);
}

static bool has_metadata(const struct listing *listing, const struct set_package *wheel,
			 bool *is_right, GError **error)
{
	g_autofree char *key = stored_wheel_metadata_key(listing, set_package_file_name(wheel));
	g_autoptr(GBytes) text = NULL;

	if (!backend_read_optional(listing->channel->backend, key, SIMPLE_METADATA_MAX_BYTES, &text,
				   error))
		return false;
	g_autofree char *sha256 =
		text ? hash_bytes(HASH_SHA256, g_bytes_get_data(text, NULL), g_bytes_get_size(text))
		     : NULL;

	*is_right = text && str_equal(sha256, set_wheel_field(wheel, WHEEL_METADATA_SHA256));
	return true;
}

bool stored_wheel_complete(const struct listing *listing, const struct set_package *wheel,
			   bool dry_run, bool *is_there, GError **error)
{
	g_autofree char *key = listing_key(listing, set_package_file_name(wheel));
	g_autoptr(GError) cause = NULL;
	bool is_described;

	if (!store_has(listing->channel->store, key, is_there, error))
		return false;
	if (!*is_there || dry_run)
		return true;
	if (!has_metadata(listing, wheel, &is_described, error))
		return false;
	*is_there = is_described || describe_from_store(listing, wheel, &cause);
	return *is_there || error_is(cause, ERR_NOT_FOUND) || error_is(cause, ERR_INVALID) ||
	       fail_with(error, &cause);
}

/* The bytes behind a link into the folder of wheels are checked when the file is. */
static bool check_name_is_free(const struct listing *listing, const struct simple_page *page,
			       const struct set_package *wheel, GError **error)
{
	for (guint i = 0; i < page->links->len; i++) {
		const struct simple_link *link = page->links->pdata[i];

		if (str_equal(link->file, set_package_file_name(wheel)) &&
		    (link->sha256 ? !str_equal(link->sha256, wheel->record->sha256)
				  : !link->is_local))
			return fail_name_taken(wheel, listing->channel->backend->location,
					       link->sha256, error);
	}
	return true;
}

bool stored_wheel_is_offered(const struct listing *listing, const struct set_package *wheel,
			     bool *is_offered, GError **error)
{
	g_autoptr(GPtrArray) keys =
		simple_page_keys(listing->channel, listing->label, wheel->record->name);

	*is_offered = true;
	for (guint i = 0; i < keys->len; i++) {
		g_autoptr(SimplePage) page = simple_page_read(listing->channel, keys->pdata[i],
							      wheel->record->name, error);

		if (!page || !check_name_is_free(listing, page, wheel, error))
			return false;
		const struct simple_link *link = simple_page_find_wheel(page, wheel);

		*is_offered &= link && !link->is_yanked;
	}
	return true;
}
