/* Installed packages. info/ never reaches an environment, so it is looked for where it was. */
#include "base/fs.h"
#include "base/http/http.h"
#include "base/str.h"
#include "conda/prefix.h"
#include "conda/provenance.h"
#include "conda/site_packages.h"
#include "conda/tie.h"
#include "conda/wheel_as_package.h"
#include "query/archived.h"
#include "query/recorded.h"
#include "query/search.h"

#define NOT_CACHED "its package has left the package cache"

/* A cache keeps one folder per file name, which may hold a later rebuild by now. */
static bool holds_other_bytes(const char *folder, const struct package_record *installed)
{
	g_autoptr(PackageRecord) cached = extracted_record(folder);

	if (cached && !str_empty(cached->sha256) && !str_empty(installed->sha256))
		return !str_equal(cached->sha256, installed->sha256);
	return cached && !str_empty(cached->md5) && !str_empty(installed->md5) &&
	       !str_equal(cached->md5, installed->md5);
}

static bool is_same_file(const char *path, const struct package_record *record)
{
	const char *installed = record->sha256;

	if (!path || !fs_is_file(path) || str_empty(installed))
		return path && fs_is_file(path);
	g_autofree char *now = hash_file(HASH_SHA256, path, NULL);

	return str_equal(now, installed);
}

/* The cache's folder, else the archive beside it, else the file of a local channel; or NULL. */
static char *find_local_copy(const struct package_record *record)
{
	const char *folder = installed_from(record);
	const char *file = record->file_name, *url = record->url;
	g_autofree char *index = folder ? path_join(folder, "info", "index.json") : NULL;

	if (index && fs_is_file(index) && !holds_other_bytes(folder, record))
		return g_strdup(folder);
	g_autofree char *cache = folder ? g_path_get_dirname(folder) : NULL;
	g_autofree char *archive = cache && file ? path_join(cache, file) : NULL;

	if (is_same_file(archive, record))
		return g_steal_pointer(&archive);
	g_autofree char *original = url ? g_filename_from_uri(url, NULL, NULL) : NULL;

	return is_same_file(original, record) ? g_steal_pointer(&original) : NULL;
}

static bool read_provenance(struct search_hit *hit, const char *prefix, GError **error)
{
	g_autofree char *relative = provenance_payload_path(hit->name);
	g_autofree char *path = path_join(prefix, relative);
	g_autoptr(GError) failure = NULL;
	g_autoptr(Provenance) provenance = provenance_read_installed(prefix, hit->record, &failure);

	if (provenance)
		recorded_add_sources(hit, provenance->sources, provenance->indirect, path);
	return !failure || fail_with(error, &failure);
}

static bool read_installed(struct search_hit *hit, const char *prefix, GError **error)
{
	g_autoptr(GError) unread = NULL;

	hit->installed = true;
	if (!read_provenance(hit, prefix, error))
		return false;
	if (hit->was_read)
		return true;
	hit->location = find_local_copy(hit->record);
	if (!hit->location)
		strings_add(hit->unrecorded, NOT_CACHED);
	else if (!recorded_read(hit, &unread))
		return note_reason(hit->unrecorded, &unread, error);
	return true;
}

/* A conda package has a .dist-info too, and is known already. */
static bool came_as_wheel(const char *dist_info, const struct search_hit *hit, const char *prefix)
{
	g_autofree char *installer = dist_info_installer(dist_info);

	if (!str_equal(installer, "pip") && !str_equal(installer, "uv"))
		return prefix_is_virtual_environment(prefix);
	g_autofree char *namesake = prefix_version_of(prefix, hit->name);
	g_autofree char *provenance = path_join(dist_info, PROVENANCE_FILE);

	return !namesake || fs_exists(provenance);
}

/* NULL for a folder that pip could not read either. It has a URL if that is within a channel. */
static struct search_hit *installed_wheel(const char *dist_info)
{
	g_autoptr(PackageInfo) info =
		installed_wheel_as_package(dist_info, STRV("index.json"), NULL);
	g_autoptr(PackageRecord) index = info ? package_info_index(info, NULL) : NULL;
	g_autofree char *url = dist_info_direct_url(dist_info);
	g_autofree char *folder = g_path_get_dirname(url ?: "");

	if (!index)
		return NULL;
	g_autoptr(PackageRecord) placed = package_record_with_place(
		index, g_str_has_suffix(folder, "/" WHEEL_SUBDIR) ? url : NULL, NULL);
	struct search_hit *hit = hit_from_record(placed);

	hit->installed = true;
	hit->location = g_strdup(dist_info);
	return hit;
}

static bool search_wheels(struct query *query, const char *prefix, const struct what *what,
			  GPtrArray *hits, GError **error)
{
	g_autoptr(GPtrArray) folders = site_packages_dist_infos(prefix);

	for (guint i = 0; i < folders->len; i++) {
		g_autoptr(SearchHit) hit = installed_wheel(folders->pdata[i]);
		g_autoptr(GError) unread = NULL;

		if (!hit || !came_as_wheel(folders->pdata[i], hit, prefix))
			continue;
		query_note_version(query, hit->name, hit->version);
		if (what && !what_matches_hit(what, hit))
			continue;
		if (!recorded_read(hit, &unread) && !note_reason(hit->unrecorded, &unread, error))
			return false;
		g_ptr_array_add(hits, g_steal_pointer(&hit));
	}
	return true;
}

bool search_prefix(struct query *query, const char *prefix, const struct what *what,
		   GPtrArray *hits, GError **error)
{
	g_autoptr(GPtrArray) records = prefix_records(prefix, error);

	query_note_place(query, "the environment %s", prefix);
	for (guint i = 0; records && i < records->len; i++) {
		g_autoptr(SearchHit) hit = hit_from_record(records->pdata[i]);

		if (!hit || tie_matches(hit->name, hit->version, hit->build))
			continue;
		query_note_version(query, hit->name, hit->version);
		if (what && !what_matches(what, hit->name, hit->version, hit->build))
			continue;
		if (!read_installed(hit, prefix, error))
			return false;
		if (!hit->location && needs_recipe(query, hit))
			hit->location = find_local_copy(hit->record);
		g_ptr_array_add(hits, g_steal_pointer(&hit));
	}
	return records && ((what && what->kind == WHAT_CONDA) ||
			   search_wheels(query, prefix, what, hits, error));
}

bool search_origin(struct search_hit *hit, GError **error)
{
	const char *url = hit_url(hit);
	g_autoptr(GError) unread = NULL;

	if (!hit->installed || hit->was_read || hit_is_wheel(hit) || !url || !http_is_url(url) ||
	    str_equal(hit->location, url))
		return true;
	str_replace(&hit->location, g_strdup(url));
	g_ptr_array_set_size(hit->unrecorded, 0);
	if (recorded_read(hit, &unread))
		return true;
	fail_context(&unread, NOT_CACHED);
	return note_reason(hit->unrecorded, &unread, error);
}
