#include "upstream/pins/version_files.h"

#include "base/str.h"
#include "conda/nightly_version.h"
#include "conda/version.h"
#include "upstream/git/tree.h"

#define VERSION_FILE_MAX_BYTES (256 << 10)
#define LINE_MAX_BYTES 200

#define PYTHON_FOLDER "python"
#define PYTHON_FILES "pyproject.toml", "setup.py", "setup.cfg"
#define OTHER_FILES                                                                                \
	"Cargo.toml", "package.json", "version.py", "_version.py", "VERSION", "version.txt"

/* `KEY = "VALUE"` as Python, TOML and JSON write it, or a value alone. */
#define SETTING "^\\s*(?:\"?([\\w-]+)\"?\\s*[=:]\\s*)?[\"']?([\\w.+-]+)[\"']?,?\\s*(?:#.*)?$"

static char *module_name(const char *package)
{
	return g_strdelimit(g_ascii_strdown(package, -1), "-.", '_');
}

static void add_files(struct repo *repo, const char *commit, const char *folder, GPtrArray *files)
{
	for (const char *const *name = STRV(PYTHON_FILES, OTHER_FILES); *name; name++) {
		g_autofree char *path = g_build_filename(folder, *name, NULL);
		g_autoptr(GPtrArray) found = repo_list_path(repo, commit, path, NULL);
		const struct tree_entry *entry = found && found->len == 1 ? found->pdata[0] : NULL;

		if (entry && entry->kind == TREE_FILE && str_equal(entry->path, path))
			g_ptr_array_add(files, g_steal_pointer(&found));
	}
}

/* Those at the top, in python/ and in the package's own folder, each as a listing of its one entry.
 */
static GPtrArray *list_files(struct repo *repo, const char *commit, const char *package)
{
	GPtrArray *files = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	g_autofree char *module = module_name(package);

	add_files(repo, commit, "", files);
	add_files(repo, commit, PYTHON_FOLDER, files);
	add_files(repo, commit, package, files);
	if (!str_equal(module, package))
		add_files(repo, commit, module, files);
	return files;
}

static const struct tree_entry *file_at(const GPtrArray *files, guint i)
{
	return ((GPtrArray *)files->pdata[i])->pdata[0];
}

bool version_files_need(struct repo *repo, const GPtrArray *commits, const char *package,
			GError **error)
{
	g_autoptr(GPtrArray) ids = strings_new();

	for (guint i = 0; i < commits->len; i++) {
		g_autoptr(GPtrArray) files = list_files(repo, commits->pdata[i], package);

		for (guint j = 0; j < files->len; j++)
			strings_add(ids, file_at(files, j)->id);
	}
	strings_sort_unique(ids);
	return repo_need_blobs(repo, ids, error);
}

/* `_current_demo_version` says what demo's version is. `_minimum_demo_version` does not. */
static bool is_version_key(const char *key, const char *module, bool is_own_file)
{
	g_autofree char *words = g_strstrip(g_strdelimit(module_name(key), "_", ' '));
	g_autofree char *wanted = g_strdelimit(g_strconcat(module, " version", NULL), "_", ' ');

	if (is_own_file && (!*words || str_equal(words, "version")))
		return true;
	return str_equal(words + (g_str_has_prefix(words, "current ") ? strlen("current ") : 0),
			 wanted);
}

static bool states_version(char *text, bool is_own_file, const char *module, const char *version)
{
	static GRegex *pattern;

	for (char *line; (line = strsep(&text, "\n"));) {
		g_autoptr(GMatchInfo) match =
			strlen(line) <= LINE_MAX_BYTES && strpbrk(line, G_CSET_DIGITS)
				? str_match_ascii(&pattern, SETTING, line)
				: NULL;
		g_autofree char *key = match ? g_match_info_fetch(match, 1) : NULL;

		if (!key || !is_version_key(key, module, is_own_file))
			continue;
		g_autofree char *value = g_match_info_fetch(match, 2);
		g_autofree char *stated = version_canonical(value);

		return version_compare(stated, version) == 0;
	}
	return false;
}

char *version_files_confirm(struct repo *repo, const char *commit, const char *package,
			    const char *version)
{
	g_autoptr(GPtrArray) files = list_files(repo, commit, package);
	g_autofree char *module = module_name(package), *wanted = version_canonical(version);

	for (guint i = 0; i < files->len; i++) {
		const struct tree_entry *file = file_at(files, i);
		g_autofree char *text =
			repo_read_blob(repo, file->id, VERSION_FILE_MAX_BYTES, NULL, NULL);
		bool is_own = path_within(file->path, package) || path_within(file->path, module);

		if (text && states_version(text, is_own, module, wanted))
			return g_strdup(file->path);
	}
	return NULL;
}

bool version_files_lack(struct repo *repo, const char *commit, const char *package,
			const char *const *words)
{
	g_autoptr(GPtrArray) files = list_files(repo, commit, package);
	bool is_python = false;

	for (guint i = 0; i < files->len; i++) {
		const struct tree_entry *file = file_at(files, i);
		g_autofree char *name = g_path_get_basename(file->path);
		g_autofree char *text =
			repo_read_blob(repo, file->id, VERSION_FILE_MAX_BYTES, NULL, NULL);

		is_python |= g_strv_contains(STRV(PYTHON_FILES), name);
		for (const char *const *word = words; text && *word; word++)
			if (strstr(text, *word))
				return false;
	}
	return is_python;
}
