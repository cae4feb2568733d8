/* The part of conda/wheel.h that reads a .dist-info. */
#include "conda/wheel.h"

#include "base/str.h"
#include "conda/wheel_archive.h"

void wheel_info_free(struct wheel_info *info)
{
	if (!info)
		return;
	g_free(info->origin);
	wheel_id_free(info->id);
	g_free(info->dist_info);
	g_bytes_unref(info->metadata);
	g_bytes_unref(info->wheel);
	g_bytes_unref(info->provenance);
	g_free(info);
}

/* The headers end at the first empty line. A line that starts with a blank continues one. */
GPtrArray *wheel_headers(GBytes *file, const char *name)
{
	g_auto(GStrv) lines =
		g_strsplit((file ? g_bytes_get_data(file, NULL) : NULL) ?: "", "\n", -1);
	GPtrArray *values = strings_new();
	size_t length = strlen(name);

	for (char **line = lines; *line && **line && **line != '\r'; line++) {
		if (g_ascii_strncasecmp(*line, name, length) != 0 || (*line)[length] != ':')
			continue;
		g_autoptr(GString) value = g_string_new(g_strstrip(*line + length + 1));

		while (line[1] && (*line[1] == ' ' || *line[1] == '\t'))
			g_string_append_printf(value, " %s", g_strstrip(*++line));
		strings_add(values, g_strstrip(value->str));
	}
	return values;
}

char *wheel_header(GBytes *file, const char *name)
{
	g_autoptr(GPtrArray) values = wheel_headers(file, name);

	return g_strdup(*strings_vector(values));
}

/* pip refuses a wheel whose METADATA or folder speaks of another project or version. */
static bool check_identity(const struct wheel_info *info, GError **error)
{
	g_autofree char *name = wheel_header(info->metadata, "Name");
	g_autofree char *version = wheel_header(info->metadata, "Version");

	if (!name || !version)
		return fail(error, ERR_INVALID, "%s: its METADATA lacks a Name or a Version",
			    info->origin);
	if (!info->id)
		return true;
	g_autofree char *project = wheel_normalise_name(name);
	g_autofree char *folder = wheel_normalise_name(info->dist_info);
	g_autofree char *said = wheel_normalise_version(version);
	g_autofree char *named = wheel_normalise_version(info->id->version);
	g_autofree char *both = g_strjoin(" ", name, version, "in", info->dist_info, NULL);
	g_autofree char *shown = str_printable(both);

	return (str_equal(project, info->id->name) && g_str_has_prefix(folder, project) &&
		str_equal(said, named)) ||
	       fail(error, ERR_INVALID,
		    "%s: its name does not agree with its METADATA, which says %s", info->origin,
		    shown);
}

/* Without an archive, the file is in the folder `info->origin`. */
static bool read_file(const struct wheel_info *info, const struct wheel_archive *archive,
		      const char *name, bool is_needed, GBytes **content, GError **error)
{
	g_autoptr(GError) failure = NULL;

	if (archive) {
		*content = wheel_archive_read(archive, name, &failure);
	} else {
		g_autofree char *path = path_join(info->origin, name);
		size_t size;
		char *text = fs_read(path, PACKAGE_INFO_FILE_MAX_BYTES, &size, &failure);

		*content = text ? g_bytes_new_take(text, size) : NULL;
	}
	if (!error_is(failure, ERR_NOT_FOUND))
		return !failure || fail_with(error, &failure);
	return !is_needed || fail_with(error, &failure) || fail_as(error, ERR_INVALID);
}

static bool read_files(struct wheel_info *info, const struct wheel_archive *archive, GError **error)
{
	return read_file(info, archive, "METADATA", true, &info->metadata, error) &&
	       read_file(info, archive, "WHEEL", archive != NULL, &info->wheel, error) &&
	       read_file(info, archive, PROVENANCE_FILE, false, &info->provenance, error) &&
	       check_identity(info, error);
}

struct wheel_info *wheel_info_read_source(struct byte_source *source, const char *file_name,
					  GError **error)
{
	g_autoptr(WheelInfo) info = g_new0(struct wheel_info, 1);

	info->origin = g_strdup(source->name);
	info->id = wheel_id_from_file_name(file_name, error);
	g_autoptr(WheelArchive) archive = info->id ? wheel_archive_open(source, error) : NULL;

	if (!archive)
		return NULL;
	info->dist_info = g_strdup(archive->dist_info);
	return read_files(info, archive, error) ? g_steal_pointer(&info) : NULL;
}

struct wheel_info *wheel_info_read(const char *path, GError **error)
{
	if (!fs_is_dir(path)) {
		g_autoptr(ByteSource) source = byte_source_from_file(path, error);

		return source ? wheel_info_read_source(source, path, error) : NULL;
	}
	g_autoptr(WheelInfo) info = g_new0(struct wheel_info, 1);

	info->origin = g_strdup(path);
	info->dist_info = g_path_get_basename(path);
	return read_files(info, NULL, error) ? g_steal_pointer(&info) : NULL;
}

struct provenance *wheel_info_provenance(const struct wheel_info *info, GError **error)
{
	g_autofree char *origin = g_strconcat(info->origin, ": " PROVENANCE_FILE, NULL);

	if (!info->provenance)
		return or_null(fail(error, ERR_NOT_FOUND,
				    "%s has no " PROVENANCE_FILE " in its .dist-info",
				    info->origin));
	return provenance_parse(g_bytes_get_data(info->provenance, NULL) ?: "",
				g_bytes_get_size(info->provenance), origin, error);
}

/* An installed wheel's name is gone, but our record has it, and WHEEL has its parts. */
static char *installed_build(const struct wheel_info *info)
{
	g_autoptr(Provenance) provenance = wheel_info_provenance(info, NULL);

	if (provenance && provenance->build)
		return g_strdup(provenance->build);
	g_autofree char *build_tag = wheel_header(info->wheel, "Build");
	g_autofree char *tag = wheel_header(info->wheel, "Tag");

	return g_strconcat(build_tag ?: "", build_tag ? "-" : "", tag ?: "unknown", NULL);
}

struct package_record *wheel_info_record(const struct wheel_info *info)
{
	const struct wheel_id *id = info->id;
	g_autofree char *spelled = wheel_header(info->metadata, "Name");
	g_autofree char *name = wheel_normalise_name(spelled);
	g_autofree char *version =
		id ? g_strdup(id->version) : wheel_header(info->metadata, "Version");
	g_autofree char *build = id ? g_strdup(id->build) : installed_build(info);
	g_autofree char *python = wheel_header(info->metadata, "Requires-Python");
	g_autofree char *digest = hash_bytes(HASH_SHA256, g_bytes_get_data(info->metadata, NULL),
					     g_bytes_get_size(info->metadata));
	g_autoptr(json_t) json =
		json_pack("{ss sI}", "subdir", WHEEL_SUBDIR, "build_number",
			  (json_int_t)(id ? id->build_number : g_ascii_strtoll(build, NULL, 10)));

	json_set_text(json, "name", name);
	json_set_text(json, "version", version);
	json_set_text(json, "build", build);
	json_set_text(json, WHEEL_REQUIRES_PYTHON, str_empty(python) ? NULL : python);
	json_set_text(json, WHEEL_METADATA_SHA256, digest);
	return package_record_from_json(json);
}

struct package_record *wheel_record_read(const char *path, GError **error)
{
	g_autoptr(WheelInfo) info = wheel_info_read(path, error);
	struct file_digests digests;

	if (!info || !hash_file_digests(path, &digests, error))
		return NULL;
	g_autoptr(PackageRecord) record = wheel_info_record(info);

	return package_record_with_digests(record, &digests);
}
