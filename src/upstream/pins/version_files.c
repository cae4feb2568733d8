#include "upstream/pins/version_files.h"

#include "base/str.h"
#include "conda/nightly_version.h"
#include "conda/version.h"
#include "conda/wheel.h"
#include "upstream/git/tree.h"

#define VERSION_FILE_MAX_BYTES (256 << 10)
#define LINE_MAX_BYTES 200

#define SHARED_FOLDERS STRV("", "python", "bindings/python", "python-package")
#define OWN_FOLDER_STARTS STRV("", "py-", "python/", "packages/", "libs/", "src/")

#define PYTHON_FILES "pyproject.toml", "setup.py", "setup.cfg"
#define OTHER_FILES                                                                                \
	"Cargo.toml", "package.json", "version.py", "_version.py", "__init__.py", "VERSION",       \
		"version.txt"

/* `KEY = "VALUE"` as Python, TOML and JSON write it, or a value alone. */
#define SETTING "^\\s*(?:\"?([\\w-]+)\"?\\s*[=:]\\s*)?[\"']?([\\w.+-]+)[\"']?,?\\s*(?:#.*)?$"

static char *module_name(const char *package)
{
	return g_strdelimit(g_ascii_strdown(package, -1), "-.", '_');
}

struct version_file {
	char *path;
	char id[COMMIT_DIGITS + 1];
	bool is_python;
	bool is_own; /* it lies in a folder that is named as the package is */
};

static void file_free(struct version_file *file)
{
	g_free(file->path);
	g_free(file);
}

static void add_files(struct repo *repo, const char *commit, const char *folder, bool is_own,
		      GPtrArray *files)
{
	for (const char *const *name = STRV(PYTHON_FILES, OTHER_FILES); *name; name++) {
		g_autofree char *path = g_build_filename(folder, *name, NULL);
		g_autoptr(GPtrArray) found = repo_list_path(repo, commit, path, NULL);
		const struct tree_entry *entry = found && found->len == 1 ? found->pdata[0] : NULL;

		if (!entry || entry->kind != TREE_FILE || !str_equal(entry->path, path))
			continue;
		struct version_file *file = g_new(struct version_file, 1);

		*file = (struct version_file){ g_steal_pointer(&path), .is_own = is_own,
					       .is_python =
						       g_strv_contains(STRV(PYTHON_FILES), *name) };
		memcpy(file->id, entry->id, sizeof(file->id));
		g_ptr_array_add(files, file);
	}
}

static GPtrArray *list_files(struct repo *repo, const char *commit, const char *package)
{
	GPtrArray *files = g_ptr_array_new_with_free_func((GDestroyNotify)file_free);
	g_autofree char *module = module_name(package);
	g_autoptr(GPtrArray) own = strings_new();

	for (const char *const *folder = SHARED_FOLDERS; *folder; folder++)
		add_files(repo, commit, *folder, false, files);
	for (const char *const *start = OWN_FOLDER_STARTS; *start; start++) {
		strings_addf(own, "%s%s", *start, package);
		strings_addf(own, "%s%s", *start, module);
	}
	strings_sort_unique(own);
	for (guint i = 0; i < own->len; i++)
		add_files(repo, commit, own->pdata[i], true, files);
	return files;
}

static char *read_file(struct repo *repo, const struct version_file *file)
{
	return repo_read_blob(repo, file->id, VERSION_FILE_MAX_BYTES, NULL, NULL);
}

bool version_files_need(struct repo *repo, const GPtrArray *commits, const char *package,
			GError **error)
{
	g_autoptr(GPtrArray) ids = strings_new();

	for (guint i = 0; i < commits->len; i++) {
		g_autoptr(GPtrArray) files = list_files(repo, commits->pdata[i], package);

		for (guint j = 0; j < files->len; j++)
			strings_add(ids, ((struct version_file *)files->pdata[j])->id);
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

/* Takes lines off the text up to the next setting. Its key is empty for a value alone. */
static bool next_setting(char **text, char **key, char **value)
{
	static GRegex *pattern;

	for (char *line; (line = strsep(text, "\n"));) {
		g_autoptr(GMatchInfo) match = strlen(line) <= LINE_MAX_BYTES
						      ? str_match_ascii(&pattern, SETTING, line)
						      : NULL;

		if (!match)
			continue;
		str_replace(key, g_match_info_fetch(match, 1));
		str_replace(value, g_match_info_fetch(match, 2));
		return true;
	}
	return false;
}

static char *stated_version(struct repo *repo, const struct version_file *file, const char *module)
{
	g_autofree char *text = read_file(repo, file), *key = NULL, *value = NULL;

	for (char *rest = text; next_setting(&rest, &key, &value);)
		if (strpbrk(value, G_CSET_DIGITS) && is_version_key(key, module, file->is_own))
			return version_canonical(value);
	return NULL;
}

char *version_files_confirm(struct repo *repo, const char *commit, const char *package,
			    const char *version)
{
	g_autoptr(GPtrArray) files = list_files(repo, commit, package);
	g_autofree char *module = module_name(package), *wanted = version_canonical(version);

	for (guint i = 0; i < files->len; i++) {
		const struct version_file *file = files->pdata[i];
		g_autofree char *stated = stated_version(repo, file, module);

		if (stated && version_compare(stated, wanted) == 0)
			return g_strdup(file->path);
	}
	return NULL;
}

static bool has_version_as_word(char *text, const char *wanted)
{
	for (char *word; (word = strsep(&text, " \t\r\n\"'=:,()"));) {
		g_autofree char *version = g_ascii_isdigit(*word) ? version_canonical(word) : NULL;

		if (version && version_compare(version, wanted) == 0)
			return true;
	}
	return false;
}

char *version_files_spell(struct repo *repo, const char *commit, const char *package,
			  const char *version)
{
	g_autoptr(GPtrArray) files = list_files(repo, commit, package);
	g_autofree char *wanted = version_canonical(version);

	for (guint i = 0; i < files->len; i++) {
		const struct version_file *file = files->pdata[i];
		g_autofree char *text = read_file(repo, file);

		if (has_version_as_word(text, wanted))
			return g_strdup(file->path);
	}
	return NULL;
}

/* 0.0.0 and 0.0.1 only hold the place of what a release's script puts there. */
char *version_files_deny(struct repo *repo, const char *commit, const char *package,
			 const char *version)
{
	g_autoptr(GPtrArray) files = list_files(repo, commit, package);
	g_autofree char *module = module_name(package);

	for (guint i = 0; i < files->len; i++) {
		const struct version_file *file = files->pdata[i];
		g_autofree char *stated =
			file->is_own && file->is_python ? stated_version(repo, file, module) : NULL;
		struct release_numbers numbers = version_release_numbers(stated ?: "");

		if ((numbers.major || numbers.minor || numbers.patch > 1) &&
		    release_numbers_compare(numbers, version_release_numbers(version)) != 0)
			return g_strdup(file->path);
	}
	return NULL;
}

bool version_files_name(struct repo *repo, const char *commit, const char *package)
{
	g_autoptr(GPtrArray) files = list_files(repo, commit, package);

	for (guint i = 0; i < files->len; i++) {
		const struct version_file *file = files->pdata[i];
		g_autofree char *text = file->is_python ? read_file(repo, file) : NULL;
		g_autofree char *key = NULL, *value = NULL;

		for (char *rest = text; next_setting(&rest, &key, &value);)
			if (str_equal(key, "name") && wheel_names_equal(value, package))
				return true;
	}
	return false;
}

bool version_files_lack(struct repo *repo, const char *commit, const char *package,
			const char *const *words)
{
	g_autoptr(GPtrArray) files = list_files(repo, commit, package);
	bool is_python = false;

	for (guint i = 0; i < files->len; i++) {
		const struct version_file *file = files->pdata[i];
		/* It is the package's code, in which any word may stand. */
		if (g_str_has_suffix(file->path, "__init__.py"))
			continue;
		g_autofree char *text = read_file(repo, file);

		is_python |= file->is_python;
		if (text && str_contains_any(text, words))
			return false;
	}
	return is_python;
}
