#include "steps/recipe_folder.h"

#include "base/cancel.h"
#include "base/fs.h"
#include "base/hash.h"
#include "base/report.h"
#include "base/str.h"
#include "steps/own_paths.h"

struct scanned_file {
	struct stat info;
	GBytes *content;
};

struct scan {
	const char *const *ignored;
	GPtrArray *entered; /* the real paths of the folders above, which a link may lead back to */
	struct recipe_folder *folder;
};

bool recipe_file_is_hidden(const char *path)
{
	return *path == '.' || strstr(path, "/.");
}

static void free_file(gpointer data)
{
	g_bytes_unref(((struct scanned_file *)data)->content);
	g_free(data);
}

static char *read_file(struct scanned_file *file, const char *path, bool keep, GError **error)
{
	g_autofree char *digest = NULL;
	size_t size;

	if (stat(path, &file->info) < 0)
		return or_null(fail_errno(error, "cannot read %s", path));
	if (keep && file->info.st_size <= TEXT_FILE_MAX_BYTES) {
		char *text = fs_read(path, TEXT_FILE_MAX_BYTES, &size, error);

		file->content = text ? g_bytes_new_take(text, size) : NULL;
		digest = text ? hash_bytes(HASH_SHA256, text, size) : NULL;
	} else {
		digest = hash_file(HASH_SHA256, path, error);
	}
	return digest ? g_strconcat(digest, file->info.st_mode & S_IXUSR ? "+x" : "", NULL) : NULL;
}

static bool add_file(struct scan *scan, const char *path, const char *relative, GError **error)
{
	if (!g_utf8_validate(relative, -1, NULL)) {
		fail(error, ERR_INVALID, "the name of %s is not UTF-8", path);
		return fail_hint(error, "rename it, or move it out of the recipe's folder");
	}
	struct scanned_file *file = g_new0(struct scanned_file, 1);
	g_autofree char *digest = read_file(
		file, path, !strchr(relative, '/') || !recipe_file_is_hidden(relative), error);

	g_hash_table_insert(scan->folder->files, g_strdup(relative), file);
	text_map_set(scan->folder->digests, relative, digest);
	return digest != NULL;
}

static bool scan_folder(struct scan *scan, const char *folder, const char *relative, GError **error)
{
	g_autoptr(GPtrArray) names = fs_list(folder, error);
	bool ok = names && cancel_check(error);

	strings_add(scan->entered, folder);
	for (guint i = 0; ok && i < names->len; i++) {
		const char *name = names->pdata[i];
		g_autofree char *given = path_join(folder, name);
		g_autofree char *path = path_resolve(given);
		g_autofree char *below = path_join(relative, name);

		if (g_strv_contains(STRV(".git", ".hg", ".svn", "__pycache__"), name) ||
		    str_equal(below, VERSIONS_FILE_NAME) || g_strv_contains(scan->ignored, path) ||
		    strings_contain(scan->entered, path))
			continue;
		if (fs_is_file(path))
			ok = add_file(scan, path, below, error);
		else if (fs_is_dir(path) && !folder_is_generated(path))
			ok = scan_folder(scan, path, below, error);
	}
	g_ptr_array_remove_index(scan->entered, scan->entered->len - 1);
	return ok;
}

struct recipe_folder *recipe_folder_scan(const char *path, const char *const *ignored,
					 GError **error)
{
	g_autoptr(RecipeFolder) folder = g_new(struct recipe_folder, 1);
	g_autoptr(GPtrArray) entered = strings_new();
	struct scan scan = { ignored, entered, folder };

	*folder = (struct recipe_folder){ path_resolve(path), text_map_new(),
					  .files = g_hash_table_new_full(g_str_hash, g_str_equal,
									 g_free, free_file) };
	return scan_folder(&scan, folder->path, "", error) ? g_steal_pointer(&folder) : NULL;
}

void recipe_folder_free(struct recipe_folder *folder)
{
	if (!folder)
		return;
	g_free(folder->path);
	text_map_free(folder->digests);
	g_hash_table_unref(folder->files);
	g_free(folder);
}

GBytes *recipe_folder_content(const struct recipe_folder *folder, const char *relative)
{
	const struct scanned_file *file = g_hash_table_lookup(folder->files, relative);

	return file ? file->content : NULL;
}

static bool is_as_scanned(const struct recipe_folder *folder, const char *path,
			  const struct text_pair *listed)
{
	const struct scanned_file *before = g_hash_table_lookup(folder->files, listed->key);
	struct scanned_file now = { 0 };

	if (stat(path, &now.info) == 0 && now.info.st_ino == before->info.st_ino &&
	    memcmp(&now.info.st_ctim, &before->info.st_ctim, sizeof(now.info.st_ctim)) == 0)
		return true;
	g_autofree char *digest = read_file(&now, path, false, NULL);

	return str_equal(digest, listed->value);
}

bool recipe_folder_was_edited(const struct recipe_folder *folder)
{
	for (guint i = 0; i < folder->digests->pairs->len; i++) {
		const struct text_pair *listed = folder->digests->pairs->pdata[i];
		g_autofree char *path = path_join(folder->path, listed->key);

		if (!is_as_scanned(folder, path, listed)) {
			report_warning(
				"%s was changed during this run, so the step cannot be reused",
				path);
			return true;
		}
	}
	return false;
}
