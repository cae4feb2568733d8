#include "query/summary.h"

#include "base/fs.h"
#include "base/http/remote_file.h"
#include "base/str.h"
#include "conda/provenance.h"

#define WANTED_FILES                                                                               \
	STRV("index.json", "about.json", "run_exports.json", "link.json", PROVENANCE_FILE,         \
	     PACKAGE_PATHS_FILES)

static struct package_info *read_remote(const char *url, json_t *summary, GError **error)
{
	g_autoptr(ByteSource) source = remote_file_open(url, error);

	if (!source)
		return NULL;
	json_object_set_new(summary, "size", json_integer(source->size));
	return package_info_read_source(source, WANTED_FILES, error);
}

static struct package_info *read_local(const char *path, json_t *summary, GError **error)
{
	g_autoptr(PackageInfo) info = package_info_read(path, WANTED_FILES, error);
	struct file_digests digests;

	if (!info)
		return or_null(fail_as(error, ERR_INVALID));
	if (fs_is_dir(path))
		return g_steal_pointer(&info);
	if (!package_check_whole(path, error) || !hash_file_digests(path, &digests, error))
		return NULL;
	json_object_set_new(summary, "size", json_integer(digests.size));
	json_set_text(summary, "sha256", digests.sha256);
	return g_steal_pointer(&info);
}

static struct package_info *read_location(const char *location, json_t *summary, GError **error)
{
	g_autofree char *path = g_filename_from_uri(location, NULL, NULL);

	if (g_str_has_prefix(location, "http://") || g_str_has_prefix(location, "https://"))
		return read_remote(location, summary, error);
	return read_local(path ? path : location, summary, error);
}

static bool add_optional_files(json_t *summary, const struct package_info *info, GError **error)
{
	for (const char *const *key = STRV("about", "run_exports", "link"); *key; key++) {
		g_autofree char *name = g_strconcat(*key, ".json", NULL);

		if (package_info_text(info, name, NULL) &&
		    json_object_set_new(summary, *key, package_info_json(info, name, error)) < 0)
			return false;
	}
	return !package_info_text(info, PROVENANCE_FILE, NULL) ||
	       json_object_set_new(summary, "provenance", provenance_from_info(info, error)) == 0;
}

static json_int_t installed_size(const json_t *paths)
{
	json_int_t total = 0;

	for (size_t i = 0; i < json_array_size(paths); i++) {
		json_int_t size = json_get_int(json_array_get(paths, i), "size_in_bytes");

		total += CLAMP(size, 0, G_MAXINT64 - total);
	}
	return total;
}

json_t *package_summary(const char *location, GError **error)
{
	g_autoptr(json_t) summary = json_object();
	g_autoptr(PackageInfo) info = read_location(location, summary, error);
	g_autoptr(json_t) index = info ? package_info_index(info, error) : NULL;
	g_autoptr(json_t) paths = index ? package_info_paths(info, error) : NULL;

	if (!paths || !add_optional_files(summary, info, error))
		return NULL;
	for (const char *const *key = STRV("name", "version", "build"); *key; key++)
		json_set_text(summary, *key, json_get_text(index, *key));
	json_set_text(summary, "location", info->origin);
	json_object_set(summary, "index", index);
	json_object_set(summary, "paths", paths);
	json_object_set_new(summary, "installed_size", json_integer(installed_size(paths)));
	return g_steal_pointer(&summary);
}
