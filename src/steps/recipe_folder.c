#include "steps/recipe_folder.h"

#include "base/cancel.h"
#include "base/fs.h"
#include "base/hash.h"
#include "base/str.h"
#include "steps/options.h"
#include "upstream/pins/versions_file.h"

struct scan {
	const char *const *ignored;
	GPtrArray *entered; /* the real paths of the folders above, which a link may lead back to */
	json_t *files;
};

bool recipe_file_is_hidden(const char *path)
{
	return *path == '.' || strstr(path, "/.");
}

static bool is_foreign_folder(const char *path)
{
	static const char *const marks[] = { "noarch/repodata.json", "pkgtool/ledger.json",
					     OUTPUT_DIR_LOCK,        "conda-meta",
					     "CACHEDIR.TAG",         "objects/pack" };

	for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
		g_autofree char *mark = path_join(path, marks[i]);

		if (fs_exists(mark))
			return true;
	}
	return false;
}

static json_t *file_digest(const char *path, GError **error)
{
	g_autofree char *digest = hash_file(HASH_SHA256, path, error);
	struct stat info;
	bool executable = stat(path, &info) == 0 && (info.st_mode & S_IXUSR);

	return digest ? json_sprintf("%s%s", digest, executable ? "+x" : "") : NULL;
}

static bool add_file(struct scan *scan, const char *path, const char *relative, GError **error)
{
	json_t *digest = file_digest(path, error);

	if (!digest)
		return false;
	if (json_object_set_new(scan->files, relative, digest) == 0)
		return true;
	fail(error, ERR_INVALID, "the name of %s is not UTF-8", path);
	return fail_hint(error, "rename it, or move it out of the recipe's folder");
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

		if (g_strv_contains(STRV(".git", ".hg", ".svn", "__pycache__", VERSIONS_FILE_NAME),
				    name) ||
		    g_strv_contains(scan->ignored, path) || strings_contain(scan->entered, path))
			continue;
		if (fs_is_file(path))
			ok = add_file(scan, path, below, error);
		else if (fs_is_dir(path) && !is_foreign_folder(path))
			ok = scan_folder(scan, path, below, error);
	}
	g_ptr_array_remove_index(scan->entered, scan->entered->len - 1);
	return ok;
}

json_t *recipe_folder_scan(const char *folder, const char *const *ignored, GError **error)
{
	g_autofree char *real = path_resolve(folder);
	g_autoptr(GPtrArray) entered = strings_new();
	g_autoptr(json_t) files = json_object();
	struct scan scan = { ignored, entered, files };

	return scan_folder(&scan, real, "", error) ? g_steal_pointer(&files) : NULL;
}

char *recipe_folder_changed_file(const char *folder, json_t *files, time_t since)
{
	const char *name;
	json_t *expected;

	json_object_foreach(files, name, expected) {
		g_autofree char *path = path_join(folder, name);
		struct stat info;

		/* A file system's clock is coarser than ours. */
		if (stat(path, &info) == 0 && info.st_ctime < since - 2)
			continue;
		g_autoptr(json_t) digest = file_digest(path, NULL);

		if (!json_equal(digest, expected))
			return g_steal_pointer(&path);
	}
	return NULL;
}
