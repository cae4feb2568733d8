/* The part of conda/package.h that knows what file names and the files of info/ mean. */
#include "conda/package.h"

#include "base/fs.h"
#include "base/str.h"

static size_t extension_length(const char *name)
{
	if (g_str_has_suffix(name, ".conda"))
		return strlen(".conda");
	return g_str_has_suffix(name, ".tar.bz2") ? strlen(".tar.bz2") : 0;
}

bool package_has_extension(const char *name)
{
	return extension_length(name) > 0;
}

/* Cuts off and returns what follows the last dash, if there is text on both sides of it. */
static const char *cut_last_field(char *text)
{
	char *dash = strrchr(text, '-');

	if (!dash || dash == text || !dash[1])
		return NULL;
	*dash = '\0';
	return dash + 1;
}

struct package_id *package_id_from_file_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	const char *file_name = slash ? slash + 1 : path;
	g_autofree char *stem =
		g_strndup(file_name, strlen(file_name) - extension_length(file_name));
	const char *build = cut_last_field(stem);
	const char *version = cut_last_field(stem);

	if (!package_has_extension(file_name) || !build || !version)
		return NULL;
	struct package_id *id = g_new(struct package_id, 1);

	*id = (struct package_id){ g_strdup(stem), g_strdup(version), g_strdup(build) };
	return id;
}

void package_id_free(struct package_id *id)
{
	if (!id)
		return;
	g_free(id->name);
	g_free(id->version);
	g_free(id->build);
	g_free(id);
}

const char *package_info_text(const struct package_info *info, const char *name, size_t *size)
{
	GBytes *content = g_hash_table_lookup(info->files, name);

	if (!content)
		return NULL;
	const char *text = g_bytes_get_data(content, size);

	return text ? text : "";
}

json_t *package_info_json(const struct package_info *info, const char *name, GError **error)
{
	size_t size;
	const char *text = package_info_text(info, name, &size);

	if (!text)
		return or_null(fail(error, ERR_NOT_FOUND, "%s has no info/%s", info->origin, name));
	g_autofree char *origin = g_strdup_printf("%s: info/%s", info->origin, name);

	return json_parse(text, size, origin, error);
}

static bool is_safe_in_path(const char *text)
{
	if (str_empty(text) || *text == '.' || strlen(text) > 200)
		return false;
	for (const char *at = text; *at; at++)
		if (!g_ascii_isgraph(*at) || strchr("/\\", *at))
			return false;
	return true;
}

struct package_record *package_info_index(const struct package_info *info, GError **error)
{
	g_autoptr(json_t) index = package_info_json(info, "index.json", error);

	if (!index)
		return or_null(fail_as(error, ERR_INVALID));
	for (const char *const *key = STRV("name", "version", "build", "subdir"); *key; key++) {
		/* The oldest packages have no subdir. */
		if (str_equal(*key, "subdir") && !json_object_get(index, *key))
			continue;
		if (!is_safe_in_path(json_get_text(index, *key)))
			return or_null(fail(error, ERR_INVALID,
					    "%s: info/index.json has no valid \"%s\"", info->origin,
					    *key));
	}
	return package_record_from_json(index);
}

struct package_record *package_records_read(const char *path, struct package_record **run_exports,
					    GError **error)
{
	g_autoptr(PackageInfo) info = package_info_read(
		path, STRV("index.json", run_exports ? "run_exports.json" : NULL), error);
	g_autoptr(PackageRecord) index = info ? package_info_index(info, error) : NULL;
	struct file_digests digests;

	if (!index || !package_check_end(path, error) || !hash_file_digests(path, &digests, error))
		return NULL;
	if (run_exports)
		*run_exports = package_info_exports_entry(info);
	return package_record_with_digests(index, &digests);
}

struct package_record *package_record_read(const char *path, GError **error)
{
	return package_records_read(path, NULL, error);
}

struct package_record *package_info_exports_entry(const struct package_info *info)
{
	g_autoptr(json_t) exports = package_info_json(info, "run_exports.json", NULL);
	g_autoptr(json_t) entry =
		json_pack("{s:o}", "run_exports",
			  json_is_object(exports) ? json_incref(exports) : json_object());

	return package_record_from_json(entry);
}

GPtrArray *package_info_entry_points(const struct package_info *info, GError **error)
{
	if (!package_info_text(info, "link.json", NULL))
		return strings_new();
	g_autoptr(json_t) link = package_info_json(info, "link.json", error);

	return link ? json_to_strings(
			      json_object_get(json_object_get(link, "noarch"), "entry_points"))
		    : NULL;
}
