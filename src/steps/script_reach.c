#include "steps/script_reach.h"

#include "base/fs.h"
#include "base/hash.h"
#include "base/str.h"

#define LARGEST_HELPER (1 << 20)
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+"

void script_reach_free(struct script_reach *reach)
{
	if (!reach)
		return;
	json_decref(reach->files);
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

/* Takes `digest`. */
static void add_file(struct script_reach *reach, const struct output *output, const char *relative,
		     json_t *digest)
{
	g_autofree char *path = path_join(output->recipe_dir, relative);

	json_object_set_new(reach->files, relative, digest);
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
		    json_object_get(reach->files, relative))
			continue;
		g_autofree char *digest = hash_file(HASH_SHA256, path, NULL);

		add_file(reach, output, relative, json_text(digest));
	}
	return whole;
}

/* Returns true if it found more files, which may name others. */
static bool widen(struct script_reach *reach, const struct output *output, json_t *folder_files)
{
	g_autofree char *code = without_comment_lines(reach->text->str);
	size_t known = json_object_size(reach->files);
	const char *path;
	json_t *digest;

	/* A script runs from a copy, so this is its only way to the folder. */
	if (!strstr(code, "RECIPE_DIR"))
		return false;
	bool whole = follow_paths(reach, output, code);

	json_object_foreach(folder_files, path, digest)
		if (!json_object_get(reach->files, path) && (whole || names_file(code, path)))
			add_file(reach, output, path, json_incref(digest));
	return json_object_size(reach->files) > known;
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
				      json_t *folder_files)
{
	struct script_reach *reach = g_new(struct script_reach, 1);
	g_autofree char *variables = json_compact(script->env);

	*reach = (struct script_reach){ json_object(), g_string_new(variables) };
	g_string_append_printf(reach->text, "\n%s", script->text ?: "");
	while (widen(reach, output, folder_files))
		continue;
	return reach;
}
