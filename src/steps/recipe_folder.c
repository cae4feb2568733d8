#include "steps/recipe_folder.h"

#include "base/cancel.h"
#include "base/fs.h"
#include "base/hash.h"
#include "base/str.h"
#include "steps/project.h"
#include "upstream/pins/versions_file.h"

struct scan {
	const char *const *ignored;
	GPtrArray *entered; /* the real paths of the folders above, which a link may lead back to */
	struct text_map *files;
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

static char *file_digest(const char *path, GError **error)
{
	g_autofree char *digest = hash_file(HASH_SHA256, path, error);
	struct stat info;
	bool executable = stat(path, &info) == 0 && (info.st_mode & S_IXUSR);

	return digest ? g_strdup_printf("%s%s", digest, executable ? "+x" : "") : NULL;
}

static bool add_file(struct scan *scan, const char *path, const char *relative, GError **error)
{
	if (!g_utf8_validate(relative, -1, NULL)) {
		fail(error, ERR_INVALID, "the name of %s is not UTF-8", path);
		return fail_hint(error, "rename it, or move it out of the recipe's folder");
	}
	g_autofree char *digest = file_digest(path, error);

	text_map_set(scan->files, relative, digest);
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

struct text_map *recipe_folder_scan(const char *folder, const char *const *ignored, GError **error)
{
	g_autofree char *real = path_resolve(folder);
	g_autoptr(GPtrArray) entered = strings_new();
	g_autoptr(TextMap) files = text_map_new();
	struct scan scan = { ignored, entered, files };

	return scan_folder(&scan, real, "", error) ? g_steal_pointer(&files) : NULL;
}

char *recipe_folder_changed_file(const char *folder, const struct text_map *files, time_t since)
{
	for (guint i = 0; i < files->pairs->len; i++) {
		const struct text_pair *file = files->pairs->pdata[i];
		g_autofree char *path = path_join(folder, file->key);
		struct stat info;

		/* A file system's clock is coarser than ours. */
		if (stat(path, &info) == 0 && info.st_ctime < since - 2)
			continue;
		g_autofree char *digest = file_digest(path, NULL);

		if (!str_equal(digest, file->value))
			return g_steal_pointer(&path);
	}
	return NULL;
}

#define LARGEST_HELPER (1 << 20)
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+"

void script_reach_free(struct script_reach *reach)
{
	if (!reach)
		return;
	text_map_free(reach->files);
	g_string_free(reach->text, true);
	g_free(reach);
}

bool script_reach_mentions(const struct script_reach *reach, const char *word)
{
	return strstr(reach->text->str, word) != NULL;
}

void script_reach_add_text(struct script_reach *reach, const char *path)
{
	size_t size;
	g_autofree char *text = fs_read(path, LARGEST_HELPER, &size, NULL);

	if (text && strlen(text) == size)
		g_string_append_printf(reach->text, "\n%s", text);
}

static char *without_comment_lines(const char *text)
{
	GString *code = g_string_new(NULL);

	while (*text) {
		size_t length = strcspn(text, "\n");

		length += text[length] != '\0';
		if (strncmp(text + strspn(text, " \t"), "# ", 2) != 0)
			g_string_append_len(code, text, (gssize)length);
		text += length;
	}
	return g_string_free(code, false);
}

static bool has_word(const char *code, const char *word)
{
	for (const char *at = code; (at = strstr(at, word)); at++) {
		char before = at == code ? ' ' : at[-1], after = at[strlen(word)];

		if (!strchr(NAME_CHARACTERS, before) && (!after || !strchr(NAME_CHARACTERS, after)))
			return true;
	}
	return false;
}

/* By its name, or by a pattern for its kind. */
static bool names_file(const char *code, const char *path)
{
	g_autofree char *name = g_path_get_basename(path);
	g_autofree char *pattern = g_strconcat("*", strrchr(name, '.'), NULL);

	return has_word(code, name) || (pattern[1] && strstr(code, pattern));
}

static void reach_file(struct script_reach *reach, const struct output *output,
		       const char *relative, const char *digest)
{
	g_autofree char *path = path_join(output->recipe_dir, relative);

	text_map_set(reach->files, relative, digest ?: "unreadable");
	/* A recipe holds every output's script, and is read as data. */
	if (!str_equal(path, output->recipe_path))
		script_reach_add_text(reach, path);
}

/* Adds each $RECIPE_DIR/../FILE. Returns true if the script takes the whole folder. */
static bool follow_paths(struct script_reach *reach, const struct output *output, const char *code)
{
	bool whole = false;

	for (const char *at = code; (at = strstr(at, "RECIPE_DIR"));) {
		at += strlen("RECIPE_DIR");
		at += strspn(at, " }\"']");
		if (*at != '/')
			continue;
		at += strspn(at, "/\"'");
		g_autofree char *relative = g_strndup(at, strspn(at, NAME_CHARACTERS "./*"));
		g_autofree char *path = path_join(output->recipe_dir, relative);

		whole |= str_equal(relative, "*") || str_equal(relative, ".");
		if (!g_str_has_prefix(relative, "../") || !fs_is_file(path) ||
		    text_map_get(reach->files, relative))
			continue;
		g_autofree char *digest = hash_file(HASH_SHA256, path, NULL);

		reach_file(reach, output, relative, digest);
	}
	return whole;
}

/* Returns true if it found more files, which may name others. */
static bool widen(struct script_reach *reach, const struct output *output,
		  const struct text_map *folder_files)
{
	g_autofree char *code = without_comment_lines(reach->text->str);
	size_t known = reach->files->pairs->len;

	/* A script runs from a copy, so this is its only way to the folder. */
	if (!strstr(code, "RECIPE_DIR"))
		return false;
	bool whole = follow_paths(reach, output, code);

	for (guint i = 0; i < folder_files->pairs->len; i++) {
		const struct text_pair *file = folder_files->pairs->pdata[i];

		if (!text_map_get(reach->files, file->key) &&
		    (whole || names_file(code, file->key)))
			reach_file(reach, output, file->key, file->value);
	}
	return reach->files->pairs->len > known;
}

static void add_source_text(struct script_reach *reach, const char *work_dir, const char *relative,
			    GHashTable *seen)
{
	g_autofree char *path = path_join(work_dir, relative);

	if (g_hash_table_add(seen, g_strdup(relative)) && path_is_contained(relative) &&
	    fs_is_file(path))
		script_reach_add_text(reach, path);
}

void script_reach_add_sources(struct script_reach *reach, const char *work_dir)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autofree char *code = without_comment_lines(reach->text->str);
	g_auto(GStrv) words = g_strsplit(g_strcanon(code, NAME_CHARACTERS "./", ' '), " ", -1);

	for (char **word = words; *word; word++) {
		const char *path =
			*word + (g_str_has_prefix(*word, "SRC_DIR") ? strlen("SRC_DIR") : 0);

		add_source_text(reach, work_dir, path + strspn(path, "/"), seen);
	}
	for (const char *const *name =
		     STRV("Makefile", "CMakeLists.txt", "meson.build", "setup.py", "build.rs");
	     *name; name++)
		add_source_text(reach, work_dir, *name, seen);
}

struct script_reach *script_reach_new(const struct script *script, const struct output *output,
				      const struct text_map *folder_files)
{
	struct script_reach *reach = g_new(struct script_reach, 1);

	*reach = (struct script_reach){ text_map_new(), g_string_new(NULL) };
	for (guint i = 0; i < script->env->pairs->len; i++) {
		const struct text_pair *variable = script->env->pairs->pdata[i];

		g_string_append_printf(reach->text, "%s=%s ", variable->key, variable->value);
	}
	g_string_append_printf(reach->text, "\n%s", script->text ?: "");
	while (widen(reach, output, folder_files))
		continue;
	return reach;
}
