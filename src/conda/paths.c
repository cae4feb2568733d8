#include "conda/paths.h"

#include "base/str.h"

static void path_free(void *data)
{
	struct package_path *entry = data;

	g_free(entry->path);
	g_free(entry->type);
	g_free(entry->sha256);
	g_free(entry->placeholder);
	g_free(entry->file_mode);
	json_decref(entry->stored);
	g_free(entry);
}

GPtrArray *package_paths_new(void)
{
	return g_ptr_array_new_with_free_func(path_free);
}

struct package_path *package_paths_add(GPtrArray *paths, const char *path, const char *type)
{
	struct package_path *entry = g_new(struct package_path, 1);

	*entry = (struct package_path){ g_strdup(path), g_strdup(type), .size = -1 };
	g_ptr_array_add(paths, entry);
	return entry;
}

void package_paths_add_moved(GPtrArray *paths, const struct package_path *original,
			     const char *path)
{
	struct package_path *entry = package_paths_add(paths, path, original->type);

	entry->sha256 = g_strdup(original->sha256);
	entry->placeholder = g_strdup(original->placeholder);
	entry->file_mode = g_strdup(original->file_mode);
	entry->size = original->size;
	entry->no_link = original->no_link;
	entry->stored = json_incref(original->stored);
}

GPtrArray *package_paths_from_json(const json_t *array)
{
	GPtrArray *paths = package_paths_new();
	json_t *json;
	size_t i;

	json_array_foreach(array, i, json) {
		struct package_path *entry =
			package_paths_add(paths, json_get_text(json, "_path") ?: "",
					  json_get_text(json, "path_type"));

		entry->sha256 = g_strdup(json_get_text(json, "sha256"));
		entry->placeholder = g_strdup(json_get_text(json, "prefix_placeholder"));
		entry->file_mode = g_strdup(json_get_text(json, "file_mode"));
		if (json_is_integer(json_object_get(json, "size_in_bytes")))
			entry->size = json_get_int(json, "size_in_bytes");
		entry->no_link = json_get_bool(json, "no_link");
		entry->stored = json_incref(json);
	}
	return paths;
}

static json_t *path_to_json(const struct package_path *entry)
{
	if (str_equal(json_get_text(entry->stored, "_path"), entry->path))
		return json_incref(entry->stored);
	json_t *json = json_object();

	json_object_update(json, entry->stored);
	json_set_text(json, "_path", entry->path);
	json_set_text(json, "path_type", entry->type);
	json_set_text(json, "sha256", entry->sha256);
	json_set_text(json, "prefix_placeholder", entry->placeholder);
	json_set_text(json, "file_mode", entry->file_mode);
	if (entry->size >= 0)
		json_object_set_new(json, "size_in_bytes", json_integer(entry->size));
	if (entry->no_link)
		json_object_set_new(json, "no_link", json_true());
	return json;
}

json_t *package_paths_to_json(const GPtrArray *paths)
{
	json_t *array = json_array();

	for (guint i = 0; i < paths->len; i++)
		json_array_append_new(array, path_to_json(paths->pdata[i]));
	return array;
}

char *package_paths_text(const GPtrArray *paths)
{
	g_autoptr(json_t) document =
		json_pack("{sosi}", "paths", package_paths_to_json(paths), "paths_version", 1);

	return json_pretty(document);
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
	struct package_path *entry = g_hash_table_lookup(entries, whole ? words[2] : line);

	if (!entry)
		return;
	str_replace(&entry->placeholder, g_strdup(whole ? words[0] : CLASSIC_PLACEHOLDER));
	str_replace(&entry->file_mode, g_strdup(whole ? words[1] : "text"));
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

static GPtrArray *paths_from_lists(const struct package_info *info, GError **error)
{
	if (!check_list_lengths(info, error))
		return NULL;
	g_auto(GStrv) files = info_lines(info, "files");
	g_auto(GStrv) with_prefix = info_lines(info, "has_prefix");
	g_auto(GStrv) copied = info_lines(info, "no_link");
	g_autoptr(GHashTable) entries = g_hash_table_new(g_str_hash, g_str_equal);
	GPtrArray *paths = package_paths_new();

	for (char **file = files; *file; file++)
		if (**file)
			g_hash_table_insert(entries, *file,
					    package_paths_add(paths, *file, "hardlink"));
	for (char **line = with_prefix; *line; line++)
		mark_placeholder(entries, *line);
	for (char **file = copied; *file; file++) {
		struct package_path *entry = g_hash_table_lookup(entries, *file);

		if (entry)
			entry->no_link = true;
	}
	return paths;
}

static GPtrArray *paths_from_document(const struct package_info *info, GError **error)
{
	g_autoptr(json_t) document = package_info_json(info, "paths.json", error);
	const json_t *paths = json_object_get(document, "paths");

	if (!document)
		return NULL;
	if (!json_is_array(paths))
		return or_null(fail(error, ERR_INVALID, "%s: info/paths.json has no list of paths",
				    info->origin));
	return package_paths_from_json(paths);
}

GPtrArray *package_info_paths(const struct package_info *info, GError **error)
{
	g_autoptr(GPtrArray) paths = package_info_text(info, "paths.json", NULL)
					     ? paths_from_document(info, error)
					     : paths_from_lists(info, error);

	for (guint i = 0; paths && i < paths->len; i++) {
		const struct package_path *entry = paths->pdata[i];

		if (!path_is_contained(entry->path))
			return or_null(fail(error, ERR_INVALID,
					    "%s lists the path '%s', which is not inside a prefix",
					    info->origin, entry->path));
	}
	return g_steal_pointer(&paths);
}

GPtrArray *package_paths_read(const char *package, GError **error)
{
	g_autoptr(PackageInfo) info = package_info_read(package, STRV(PACKAGE_PATHS_FILES), error);

	return info ? package_info_paths(info, error) : NULL;
}
