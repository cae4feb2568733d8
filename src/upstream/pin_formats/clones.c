#include "upstream/pin_formats/clones.h"

#include "base/repo_url.h"
#include "base/str.h"
#include "conda/tag_version.h"
#include "upstream/pin_formats/labels.h"
#include "upstream/pin_formats/paths.h"

/* A folder goes by the last part of its path as written, since variables are mostly unknown. */
struct script {
	const struct pin_text *file;
	struct pin_variables *variables;
	GHashTable *clones; /* from a folder to the URL that was last cloned there */
	char *folder;       /* where the script is, or NULL */
};

static GPtrArray *words_of(const char *command)
{
	g_auto(GStrv) parts = g_strsplit_set(command, " \t\"'\\", -1);
	GPtrArray *words = strings_new();

	for (char **part = parts; *part; part++)
		if (**part && (words->len || !g_strv_contains(STRV("RUN", "then", "do"), *part)))
			strings_add(words, *part);
	return words;
}

static void note_clone(const struct script *script, const char *const *words)
{
	for (; *words; words++) {
		g_autoptr(GPtrArray) values =
			pin_variables_expand(script->variables, *words, PIN_SYNTAX_SHELL);
		const char *url = pin_values_only(values);

		if (!url || !(strstr(url, "://") || g_str_has_prefix(url, "git@")))
			continue;
		char *folder = words[1] && !strchr("->", *words[1]) ? g_path_get_basename(words[1])
								    : repo_url_base_name(url);

		g_hash_table_insert(script->clones, folder, g_strdup(url));
		return;
	}
}

static bool has_hash(const GPtrArray *values)
{
	for (guint i = 0; i < values->len; i++)
		if (str_is_hex(values->pdata[i], COMMIT_DIGITS))
			return true;
	return false;
}

/* With a path after the revision, only that file is checked out, so the last word counts. */
static void add_checkout(const struct script *script, const char *folder, const char *revision)
{
	const char *url = folder ? g_hash_table_lookup(script->clones, folder) : NULL;
	g_autoptr(GPtrArray) values =
		url ? pin_variables_expand(script->variables, revision, PIN_SYNTAX_SHELL) : NULL;
	enum pin_standing standing =
		pin_path_is_tooling(script->file->path) ? PIN_OF_INVENTORY : PIN_SECONDARY;

	if (!values || !has_hash(values))
		return;
	for (guint i = 0; i < values->len; i++)
		if (pin_ref_is_plausible(values->pdata[i]))
			tree_pin_demote(
				pin_text_add(script->file, NULL, url, values->pdata[i], NULL),
				standing);
}

static void run_command(struct script *script, const char *command)
{
	g_autoptr(GPtrArray) list = words_of(command);
	const char *const *words = strings_vector(list);

	if (*words && g_strv_contains(STRV("cd", "pushd", "popd", "WORKDIR", "}"), *words))
		str_replace(&script->folder, words[1] ? g_path_get_basename(words[1]) : NULL);
	if (list->len < 3 || !str_equal(*words, "git"))
		return;
	bool is_elsewhere = list->len > 4 && str_equal(words[1], "-C");
	g_autofree char *named = is_elsewhere ? g_path_get_basename(words[2]) : NULL;

	words += is_elsewhere ? 3 : 1;
	if (str_equal(*words, "clone"))
		note_clone(script, words + 1);
	else if (g_strv_contains(STRV("checkout", "reset", "switch"), *words))
		add_checkout(script, named ?: script->folder, list->pdata[list->len - 1]);
}

void pin_add_clones(const struct pin_text *file, char *const *lines,
		    struct pin_variables *variables)
{
	if (!strstr(file->text, "git clone"))
		return;
	g_autoptr(GHashTable) clones =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	struct script script = { file, variables, clones };

	for (; *lines && !pin_text_is_full(file); lines++) {
		g_auto(GStrv) commands = g_strsplit_set(*lines, "&;|", -1);

		/* A subshell's `cd` is not followed, so its checkout must not count for here. */
		if (strstr(*lines, "(cd ") || strstr(*lines, "( cd "))
			g_clear_pointer(&script.folder, g_free);
		for (char **command = commands; *command; command++)
			run_command(&script, *command);
	}
	g_free(script.folder);
}
