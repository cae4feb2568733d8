#include "query/summary.h"

#include "base/fs.h"
#include "base/secret_set.h"
#include "base/str.h"
#include "conda/paths.h"
#include "conda/provenance.h"
#include "conda/site_packages.h"
#include "conda/wheel_as_package.h"

#define WANTED_FILES                                                                               \
	STRV("index.json", "about.json", "run_exports.json", "link.json", PROVENANCE_FILE,         \
	     PACKAGE_PATHS_FILES)

static struct package_info *read_remote(const char *url, struct package_summary *summary,
					GError **error)
{
	uint64_t size = 0;
	struct package_info *info = package_or_wheel_read(url, WANTED_FILES, &size, error);

	summary->size = (int64_t)size;
	return info;
}

static struct package_info *read_local(const char *path, struct package_summary *summary,
				       GError **error)
{
	g_autoptr(PackageInfo) info = package_or_wheel_read(path, WANTED_FILES, NULL, error);
	struct file_digests digests;

	if (!info)
		return or_null(fail_as(error, ERR_INVALID));
	if (fs_is_dir(path))
		return g_steal_pointer(&info);
	if (!(location_is_wheel(path) ? wheel_check_whole : package_check_whole)(path, error) ||
	    !hash_file_digests(path, &digests, error))
		return NULL;
	summary->size = (int64_t)digests.size;
	summary->sha256 = g_strdup(digests.sha256);
	return g_steal_pointer(&info);
}

static struct package_info *read_location(const char *location, struct package_summary *summary,
					  GError **error)
{
	g_autofree char *path = g_filename_from_uri(location, NULL, NULL);

	if (g_str_has_prefix(location, "http://") || g_str_has_prefix(location, "https://"))
		return read_remote(location, summary, error);
	return read_local(path ? path : location, summary, error);
}

/* Another builder may have left them in. */
static void note_channel_tokens(const json_t *about)
{
	g_autoptr(GPtrArray) channels = json_to_strings(json_object_get(about, "channels"));

	for (guint i = 0; i < channels->len; i++)
		secret_set_add_setting(secrets_met(), "channel", channels->pdata[i]);
}

static bool add_optional_files(struct package_summary *summary, GError **error)
{
	const struct package_info *info = summary->info;

	for (const char *const *key = STRV("about", "run_exports", "link", "provenance"); *key;
	     key++) {
		g_autofree char *name = g_strconcat(*key, ".json", NULL);

		if (package_info_text(info, name, NULL) &&
		    json_object_set_new(summary->files, *key,
					package_info_json(info, name, error)) < 0)
			return false;
	}
	note_channel_tokens(json_object_get(summary->files, "about"));
	if (!package_info_text(info, PROVENANCE_FILE, NULL))
		return true;
	summary->provenance = provenance_from_info(info, error);
	return summary->provenance != NULL;
}

static uint64_t installed_size(const GPtrArray *paths)
{
	int64_t total = 0;

	for (guint i = 0; i < paths->len; i++) {
		const struct package_path *entry = paths->pdata[i];

		total += CLAMP(entry->size, 0, G_MAXINT64 - total);
	}
	return (uint64_t)total;
}

struct package_summary *package_summary_read(const char *location, GError **error)
{
	g_autoptr(PackageSummary) summary = g_new(struct package_summary, 1);

	*summary = (struct package_summary){ .size = -1, .files = json_object() };
	summary->info = read_location(location, summary, error);
	summary->index = summary->info ? package_info_index(summary->info, error) : NULL;
	summary->paths = summary->index ? package_info_paths(summary->info, error) : NULL;
	if (!summary->paths || !add_optional_files(summary, error))
		return NULL;
	summary->installed_size = installed_size(summary->paths);
	return g_steal_pointer(&summary);
}

GPtrArray *package_summaries_of_environment(const char *prefix, GError **error)
{
	g_autoptr(GPtrArray) folders = site_packages_dist_infos(prefix);
	g_autoptr(GPtrArray) summaries =
		g_ptr_array_new_with_free_func((GDestroyNotify)package_summary_free);

	for (guint i = 0; i < folders->len; i++) {
		g_autofree char *provenance = path_join(folders->pdata[i], PROVENANCE_FILE);

		if (!fs_exists(provenance))
			continue;
		struct package_summary *summary = package_summary_read(folders->pdata[i], error);

		if (!summary)
			return NULL;
		g_ptr_array_add(summaries, summary);
	}
	if (summaries->len)
		return g_steal_pointer(&summaries);
	fail(error, ERR_NO_ANSWER, "no wheel in %s records its commits", prefix);
	return or_null(fail_hint(
		error, "name a wheel's .dist-info folder, or ask `pkgtool which-commit -p`"));
}

void package_summary_free(struct package_summary *summary)
{
	g_clear_pointer(&summary->info, package_info_free);
	package_record_unref(summary->index);
	g_clear_pointer(&summary->paths, g_ptr_array_unref);
	g_free(summary->sha256);
	provenance_free(summary->provenance);
	json_decref(summary->files);
	g_free(summary);
}

json_t *package_summary_json(const struct package_summary *summary)
{
	const struct package_record *index = summary->index;
	json_t *json =
		json_pack("{ss ss ss so sO so sI}", "name", index->name, "version", index->version,
			  "build", index->build, "location", json_text(summary->info->origin),
			  "index", index->stored, "paths", package_paths_to_json(summary->paths),
			  "installed_size", (json_int_t)summary->installed_size);

	if (summary->size >= 0)
		json_object_set_new(json, "size", json_integer(summary->size));
	json_set_text(json, "sha256", summary->sha256);
	json_object_update(json, summary->files);
	return json;
}
