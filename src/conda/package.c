/* The part of conda/package.h that knows what file names and the files of info/ mean. */
#include "conda/package.h"

#include "base/fs.h"
#include "base/str.h"

/* What an entry of has_prefix stands for when it is only a path. */
#define CLASSIC_PLACEHOLDER                                                                        \
	"/opt/anaconda1anaconda2"                                                                  \
	"anaconda3"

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

char *package_stem(const json_t *index)
{
	return g_strjoin("-", json_get_text(index, "name"), json_get_text(index, "version"),
			 json_get_text(index, "build"), NULL);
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

json_t *package_info_index(const struct package_info *info, GError **error)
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
	return g_steal_pointer(&index);
}

static GStrv info_lines(const struct package_info *info, const char *name)
{
	const char *text = package_info_text(info, name, NULL);

	return g_strsplit_set(text ? text : "", "\r\n", -1);
}

/* A line of has_prefix is "PLACEHOLDER MODE PATH", or only a path. */
static void mark_placeholder(GHashTable *entries, const char *line)
{
	g_auto(GStrv) words = NULL;
	int count = 0;
	bool whole = g_shell_parse_argv(line, &count, &words, NULL) && count == 3;
	json_t *entry = g_hash_table_lookup(entries, whole ? words[2] : line);

	if (!entry)
		return;
	json_set_text(entry, "prefix_placeholder", whole ? words[0] : CLASSIC_PLACEHOLDER);
	json_set_text(entry, "file_mode", whole ? words[1] : "text");
}

static bool check_list_lengths(const struct package_info *info, GError **error)
{
	for (const char *const *name = STRV("files", "has_prefix", "no_link"); *name; name++) {
		const char *at = package_info_text(info, *name, NULL);
		size_t lines = 0;

		for (; at && *at; at++)
			lines += *at == '\n' || (*at == '\r' && at[1] != '\n');
		if (lines > PACKAGE_LIST_MAX_LINES)
			return fail(error, ERR_INVALID, "%s: info/%s is over the limit of %d lines",
				    info->origin, *name, PACKAGE_LIST_MAX_LINES);
	}
	return true;
}

static json_t *paths_from_lists(const struct package_info *info, GError **error)
{
	if (!check_list_lengths(info, error))
		return NULL;
	g_auto(GStrv) files = info_lines(info, "files");
	g_auto(GStrv) with_prefix = info_lines(info, "has_prefix");
	g_auto(GStrv) copied = info_lines(info, "no_link");
	g_autoptr(GHashTable) entries = g_hash_table_new(g_str_hash, g_str_equal);
	json_t *paths = json_array();

	for (char **file = files; *file; file++) {
		if (!**file)
			continue;
		json_t *entry =
			json_pack("{soss}", "_path", json_text(*file), "path_type", "hardlink");

		g_hash_table_insert(entries, *file, entry);
		json_array_append_new(paths, entry);
	}
	for (char **line = with_prefix; *line; line++)
		mark_placeholder(entries, *line);
	for (char **file = copied; *file; file++)
		json_object_set_new(g_hash_table_lookup(entries, *file), "no_link", json_true());
	return paths;
}

static json_t *paths_from_json(const struct package_info *info, GError **error)
{
	g_autoptr(json_t) document = package_info_json(info, "paths.json", error);
	json_t *paths = json_object_get(document, "paths");

	if (!document)
		return NULL;
	if (!json_is_array(paths))
		return or_null(fail(error, ERR_INVALID, "%s: info/paths.json has no list of paths",
				    info->origin));
	return json_incref(paths);
}

json_t *package_info_paths(const struct package_info *info, GError **error)
{
	g_autoptr(json_t) paths = package_info_text(info, "paths.json", NULL)
					  ? paths_from_json(info, error)
					  : paths_from_lists(info, error);

	for (size_t i = 0; i < json_array_size(paths); i++) {
		const char *path = json_get_text(json_array_get(paths, i), "_path");

		if (!path || !path_is_contained(path))
			return or_null(fail(error, ERR_INVALID,
					    "%s lists the path '%s', which is not inside a prefix",
					    info->origin, path ? path : ""));
	}
	return g_steal_pointer(&paths);
}

json_t *package_record_from(const json_t *index, const struct file_digests *digests)
{
	json_t *record = json_deep_copy(index);

	json_set_text(record, "md5", digests->md5);
	json_set_text(record, "sha256", digests->sha256);
	json_object_set_new(record, "size", json_integer(digests->size));
	return record;
}

json_t *package_record(const char *path, GError **error)
{
	g_autoptr(PackageInfo) info = package_info_read(path, STRV("index.json"), error);
	g_autoptr(json_t) index = info ? package_info_index(info, error) : NULL;
	struct file_digests digests;

	if (!index || !package_check_end(path, error) || !hash_file_digests(path, &digests, error))
		return NULL;
	return package_record_from(index, &digests);
}
