/* Installed packages. info/ never reaches an environment, so it is looked for where it was. */
#include "conda/prefix.h"
#include "conda/provenance.h"
#include "conda/tie.h"
#include "net/http.h"
#include "query/recorded.h"
#include "query/search.h"
#include "util/fs.h"
#include "util/str.h"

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
	const char *folder = json_get_text(record, "extracted_package_dir") ?:
				     json_get_text(json_object_get(record, "link"), "source");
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
static bool read_provenance(struct finding *finding, const char *prefix, GError **error)
{
	g_autofree char *relative = provenance_payload_path(finding->name);
	g_autofree char *path = path_join(prefix, relative);
	size_t size;

	if (!path_is_contained(relative) || !fs_is_file(path))
		return true;
	g_autofree char *text = fs_read(path, JSON_MAX_BYTES, &size, error);
	g_autoptr(json_t) provenance = text ? provenance_parse(text, size, path, error) : NULL;

	if (str_equal(json_get_text(provenance, "version"), finding->version) &&
	    str_equal(json_get_text(provenance, "build"), finding->build))
		recorded_add_sources(finding, json_object_get(provenance, "sources"), path);
	return provenance;
}

static bool read_installed(struct finding *finding, const char *prefix, GError **error)
{
	g_autoptr(GError) unread = NULL;

	finding->installed = true;
	if (!read_provenance(finding, prefix, error))
		return false;
	if (finding->was_read)
		return true;
	finding->location = find_local_copy(finding->record);
	if (!finding->location)
		strings_add(finding->unrecorded, "its package has left the package cache");
	else if (!recorded_read(finding, &unread))
		return note_reason(finding->unrecorded, &unread, error);
	return true;
}

bool search_prefix(struct query *query, const char *prefix, const struct what *what,
		   GPtrArray *findings, GError **error)
{
	g_autoptr(json_t) records = prefix_records(prefix, error);
	json_t *record;
	size_t i;

	query_note_place(query, "the environment %s", prefix);
	json_array_foreach(records, i, record) {
		g_autoptr(Finding) finding = finding_from_record(record);

		if (!finding || tie_matches(finding->name, finding->version, finding->build))
			continue;
		query_note_version(query, finding->name, finding->version);
		if (what && !what_matches(what, finding->name, finding->version, finding->build))
			continue;
		if (!read_installed(finding, prefix, error))
			return false;
		g_ptr_array_add(findings, g_steal_pointer(&finding));
	}
	return records;
}

bool search_origin(struct finding *finding, GError **error)
{
	const char *url = json_get_text(finding->record, "url");
	g_autoptr(GError) unread = NULL;

	if (!finding->installed || finding->was_read || !url || !http_is_url(url) ||
	    str_equal(finding->location, url))
		return true;
	str_replace(&finding->location, g_strdup(url));
	g_ptr_array_set_size(finding->unrecorded, 0);
	return recorded_read(finding, &unread) || note_reason(finding->unrecorded, &unread, error);
}
