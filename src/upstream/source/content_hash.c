#include "upstream/source/content_hash.h"

#include "base/cancel.h"
#include "base/str.h"

static enum walk_action list_path(const struct walk_entry *entry, void *paths,
				  GError **error G_GNUC_UNUSED)
{
	strings_add(paths, entry->relative);
	return WALK_CONTINUE;
}

/* A name that ends with a slash stands for a folder and all below it. */
static bool is_skipped(const GPtrArray *skips, const char *relative)
{
	g_autofree char *as_folder = g_strconcat(relative, "/", NULL);

	for (const char *const *skip = strings_vector(skips); *skip; skip++)
		if (g_str_has_suffix(*skip, "/") ? g_str_has_prefix(as_folder, *skip)
						 : str_equal(relative, *skip))
			return true;
	return false;
}

/* Unlike GLib's check, this allows NUL. */
static bool is_text(const char *at, const char *end)
{
	while (at < end && !g_utf8_validate_len(at, (gsize)(end - at), &at))
		if (*at++)
			return false;
	return true;
}

/* Every line of a text counts as ending with LF, be it CRLF or CR. */
static void add_content(struct hasher *hasher, const char *at, const char *end)
{
	bool text = is_text(at, end);

	for (const char *cr; text && (cr = memchr(at, '\r', (size_t)(end - at))); at = cr + 1) {
		hasher_add(hasher, at, (size_t)(cr - at));
		if (cr + 1 == end || cr[1] != '\n')
			hasher_add(hasher, "\n", 1);
	}
	hasher_add(hasher, at, (size_t)(end - at));
}

static bool add_file(struct hasher *hasher, const char *path, GError **error)
{
	g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);

	if (!file)
		return fail(error, ERR_FAILED, "cannot read %s", path);
	const char *start = g_mapped_file_get_contents(file) ?: "";

	hasher_add(hasher, "F", 1);
	add_content(hasher, start, start + g_mapped_file_get_length(file));
	return true;
}

static void add_path(struct hasher *hasher, const char *path)
{
	g_autofree char *portable = g_strdelimit(g_strdup(path), "\\", '/');

	hasher_add(hasher, portable, strlen(portable));
}

static bool add_entry(struct hasher *hasher, const char *folder, const char *relative,
		      GError **error)
{
	g_autofree char *path = path_join(folder, relative);
	g_autofree char *link = g_file_read_link(path, NULL);

	add_path(hasher, relative);
	if (link) {
		hasher_add(hasher, "L", 1);
		add_path(hasher, link);
	} else if (fs_is_dir(path)) {
		hasher_add(hasher, "D", 1);
	} else if (!fs_is_file(path)) {
		return fail(error, ERR_INVALID, "%s is no file, folder or link", relative);
	} else if (!add_file(hasher, path, error)) {
		return false;
	}
	hasher_add(hasher, "-", 1);
	return cancel_check(error);
}

static char *hash_folder(enum hash_kind kind, const char *folder, const GPtrArray *skips,
			 GError **error)
{
	g_autoptr(GPtrArray) paths = strings_new();
	g_autoptr(Hasher) hasher = hasher_new(kind);

	if (!fs_walk(folder, list_path, paths, error))
		return NULL;
	strings_sort(paths);
	for (guint i = 0; i < paths->len; i++)
		if (!is_skipped(skips, paths->pdata[i]) &&
		    !add_entry(hasher, folder, paths->pdata[i], error))
			return NULL;
	return hasher_finish(hasher);
}

bool content_hash_verify(const struct source_spec *spec, const char *folder, GError **error)
{
	for (enum hash_kind kind = 0; kind < HASH_KINDS; kind++) {
		if (!spec->content_checksums[kind])
			continue;
		g_autofree char *key = g_strconcat("content_", hash_name(kind), NULL);
		g_autofree char *actual = hash_folder(kind, folder, spec->content_skips, error);

		if (!actual || !checksum_compare(key, spec->content_checksums[kind], actual, error))
			return false;
	}
	return true;
}
