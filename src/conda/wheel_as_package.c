#include "conda/wheel_as_package.h"

#include "base/http/remote_file.h"
#include "base/str.h"
#include "conda/paths.h"
#include "conda/wheel_archive.h"
#include "conda/wheel_record.h"

#define PROJECT_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.-"

/* A URL may have a query after the name, and escapes the + of a local version. */
static char *file_name_of(const char *location)
{
	if (!strstr(location, "://"))
		return g_path_get_basename(location);
	g_autofree char *path = g_strndup(location, strcspn(location, "?#"));
	g_autofree char *name = g_path_get_basename(path);

	return g_uri_unescape_string(name, "/") ?: g_steal_pointer(&name);
}

bool location_is_wheel(const char *location)
{
	g_autofree char *name = file_name_of(location);

	return fs_is_dir(location) ? g_str_has_suffix(name, WHEEL_INFO_SUFFIX)
				   : wheel_has_extension(name);
}

char *wheel_requirement_spec(const char *requirement)
{
	size_t length = strspn(requirement, PROJECT_CHARACTERS);
	g_autofree char *spelled = g_strndup(requirement, length);
	g_autofree char *name = wheel_normalise_name(spelled);
	const char *rest = requirement + length + strspn(requirement + length, " ");
	g_autoptr(GString) versions = g_string_new(NULL);

	for (rest += *rest == '[' ? strcspn(rest, "]") : 0; *rest && !strchr("@;", *rest); rest++)
		if (!strchr("] ()", *rest))
			g_string_append_c(versions, *rest);
	return g_strjoin(" ", name, versions->len ? versions->str : NULL, NULL);
}

static json_t *index_of(const struct wheel_info *wheel)
{
	g_autoptr(PackageRecord) record = wheel_info_record(wheel);
	g_autoptr(GPtrArray) requirements = wheel_headers(wheel->metadata, "Requires-Dist");
	g_autofree char *license = wheel_header(wheel->metadata, "License-Expression");
	g_autoptr(GPtrArray) depends = strings_new();
	json_t *index = json_copy(record->stored);

	for (guint i = 0; i < requirements->len; i++)
		if (!strchr(requirements->pdata[i], ';'))
			g_ptr_array_add(depends, wheel_requirement_spec(requirements->pdata[i]));
	json_object_set_new(index, "depends", json_from_strings(depends));
	json_object_set_new(index, WHEEL_REQUIRES_DIST, json_from_strings(requirements));
	json_set_text(index, "license", license);
	return index;
}

static json_t *about_of(const struct wheel_info *wheel)
{
	g_autofree char *summary = wheel_header(wheel->metadata, "Summary");
	g_autofree char *home = wheel_header(wheel->metadata, "Home-page");
	json_t *about = json_object();

	json_set_text(about, "summary", summary);
	json_set_text(about, "home", home);
	return about;
}

/* An installer also lists the commands that it made outside site-packages. */
static char *paths_text(const char *record)
{
	g_autoptr(GPtrArray) files = wheel_record_parse(record);
	g_autoptr(GPtrArray) paths = package_paths_new();

	for (guint i = 0; i < files->len; i++) {
		const struct wheel_file *file = files->pdata[i];

		if (!path_is_contained(file->path))
			continue;
		struct package_path *entry = package_paths_add(paths, file->path, "hardlink");

		entry->size = file->size;
		entry->sha256 = wheel_file_sha256(file);
	}
	return package_paths_text(paths);
}

/* Takes `text`. */
static void add_text(struct package_info *info, const char *name, char *text)
{
	g_hash_table_insert(info->files, g_strdup(name), g_bytes_new_take(text, strlen(text)));
}

/* `record` is the text of RECORD, or NULL. */
static struct package_info *describe(const struct wheel_info *wheel, const char *record)
{
	struct package_info *info = package_info_new(wheel->origin);
	g_autoptr(json_t) index = index_of(wheel);
	g_autoptr(json_t) about = about_of(wheel);

	add_text(info, "index.json", json_compact(index));
	add_text(info, "about.json", json_compact(about));
	if (record)
		add_text(info, "paths.json", paths_text(record));
	if (wheel->provenance)
		g_hash_table_insert(info->files, g_strdup(PROVENANCE_FILE),
				    g_bytes_ref(wheel->provenance));
	return info;
}

static bool wants_paths(const char *const *wanted)
{
	return !wanted || g_strv_contains(wanted, "paths.json");
}

struct package_info *wheel_as_package(struct byte_source *source, const char *const *wanted,
				      GError **error)
{
	g_autofree char *file_name = file_name_of(source->name);
	g_autoptr(WheelInfo) wheel = wheel_info_read_source(source, file_name, error);

	if (!wheel || !wants_paths(wanted))
		return wheel ? describe(wheel, NULL) : NULL;
	g_autoptr(WheelArchive) archive = wheel_archive_open(source, error);
	g_autoptr(GBytes) record = archive ? wheel_archive_read(archive, "RECORD", error) : NULL;

	return record ? describe(wheel, g_bytes_get_data(record, NULL) ?: "") : NULL;
}

/* A distribution's package manager takes RECORD away. */
struct package_info *installed_wheel_as_package(const char *dist_info, const char *const *wanted,
						GError **error)
{
	g_autoptr(WheelInfo) wheel = wheel_info_read(dist_info, error);

	if (!wheel || !wants_paths(wanted))
		return wheel ? describe(wheel, NULL) : NULL;
	g_autofree char *path = path_join(dist_info, "RECORD");
	g_autofree char *record = fs_read(path, PACKAGE_INFO_FILE_MAX_BYTES, NULL, NULL);

	return describe(wheel, record ?: "");
}

struct package_info *package_or_wheel_read_source(struct byte_source *source,
						  const char *const *wanted, uint64_t *size,
						  GError **error)
{
	if (!source)
		return NULL;
	if (size)
		*size = source->size;
	return location_is_wheel(source->name) ? wheel_as_package(source, wanted, error)
					       : package_info_read_source(source, wanted, error);
}

struct package_info *package_or_wheel_read(const char *location, const char *const *wanted,
					   uint64_t *size, GError **error)
{
	if (fs_is_dir(location))
		return location_is_wheel(location)
			       ? installed_wheel_as_package(location, wanted, error)
			       : package_info_read(location, wanted, error);
	g_autoptr(ByteSource) source = http_is_url(location)
					       ? remote_file_open(location, error)
					       : byte_source_from_file(location, error);

	return package_or_wheel_read_source(source, wanted, size, error);
}
