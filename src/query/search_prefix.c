/* Installed packages. info/ never reaches an environment, so it is looked for where it was. */
#include "base/fs.h"
#include "base/http/http.h"
#include "base/str.h"
#include "conda/prefix.h"
#include "conda/provenance.h"
#include "conda/tie.h"
#include "query/recorded.h"
#include "query/search.h"

#define NOT_CACHED "its package has left the package cache"

/* A cache keeps one folder per file name, which may hold a later rebuild by now. */
static bool holds_other_bytes(const char *folder, const json_t *record)
{
	g_autofree char *path = path_join(folder, "info", "repodata_record.json");
	g_autoptr(json_t) cached = json_read(path, NULL);

	for (const char *const *kind = STRV("sha256", "md5"); *kind; kind++) {
		const char *now = json_get_text(cached, *kind);
		const char *installed = json_get_text(record, *kind);

		if (!str_empty(now) && !str_empty(installed))
			return !str_equal(now, installed);
	}
	return false;
}

static bool is_same_file(const char *path, const json_t *record)
{
	const char *installed = json_get_text(record, "sha256");

	if (!path || !fs_is_file(path) || str_empty(installed))
		return path && fs_is_file(path);
	g_autofree char *now = hash_file(HASH_SHA256, path, NULL);

	return str_equal(now, installed);
}

/* The cache's folder, else the archive beside it, else the file of a local channel; or NULL. */
static char *find_local_copy(const json_t *record)
{
	const char *folder = json_get_text(record, "extracted_package_dir")
				     ?: json_get_text(json_object_get(record, "link"), "source");
	const char *file = json_get_text(record, "fn");
	const char *url = json_get_text(record, "url");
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

/* A file that another build left behind does not count. */
static bool read_provenance(struct sighting *sighting, const char *prefix, GError **error)
{
	g_autofree char *relative = provenance_payload_path(sighting->name);
	g_autofree char *path = path_join(prefix, relative);
	size_t size;

	if (!path_is_contained(relative) || !fs_is_file(path))
		return true;
	g_autofree char *text = fs_read(path, JSON_MAX_BYTES, &size, error);
	g_autoptr(json_t) provenance = text ? provenance_parse(text, size, path, error) : NULL;

	if (str_equal(json_get_text(provenance, "version"), sighting->version) &&
	    str_equal(json_get_text(provenance, "build"), sighting->build))
		recorded_add_sources(sighting, json_object_get(provenance, "sources"), path);
	return provenance;
}

static bool read_installed(struct sighting *sighting, const char *prefix, GError **error)
{
	g_autoptr(GError) unread = NULL;

	sighting->installed = true;
	if (!read_provenance(sighting, prefix, error))
		return false;
	if (sighting->was_read)
		return true;
	sighting->location = find_local_copy(sighting->record);
	if (!sighting->location)
		strings_add(sighting->unrecorded, NOT_CACHED);
	else if (!recorded_read(sighting, &unread))
		return note_reason(sighting->unrecorded, &unread, error);
	return true;
}

bool search_prefix(struct query *query, const char *prefix, const struct what *what,
		   GPtrArray *sightings, GError **error)
{
	g_autoptr(json_t) records = prefix_records(prefix, error);
	json_t *record;
	size_t i;

	query_note_place(query, "the environment %s", prefix);
	json_array_foreach(records, i, record) {
		g_autoptr(Sighting) sighting = sighting_from_record(record);

		if (!sighting || tie_matches(sighting->name, sighting->version, sighting->build))
			continue;
		query_note_version(query, sighting->name, sighting->version);
		if (what && !what_matches(what, sighting->name, sighting->version, sighting->build))
			continue;
		if (!read_installed(sighting, prefix, error))
			return false;
		g_ptr_array_add(sightings, g_steal_pointer(&sighting));
	}
	return records;
}

bool search_origin(struct sighting *sighting, GError **error)
{
	const char *url = json_get_text(sighting->record, "url");
	g_autoptr(GError) unread = NULL;

	if (!sighting->installed || sighting->was_read || !url || !http_is_url(url) ||
	    str_equal(sighting->location, url))
		return true;
	str_replace(&sighting->location, g_strdup(url));
	g_ptr_array_set_size(sighting->unrecorded, 0);
	if (recorded_read(sighting, &unread))
		return true;
	fail_context(&unread, NOT_CACHED);
	return note_reason(sighting->unrecorded, &unread, error);
}
