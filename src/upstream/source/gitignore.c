#include "upstream/source/gitignore.h"

#include <fnmatch.h>

#include "base/fs.h"
#include "base/str.h"
#include "base/text_file.h"

struct rule {
	GStrv parts; /* the pattern's components */
	bool negated, only_folders;
};

struct gitignore {
	GHashTable *folders; /* to an array of struct rule */
};

struct gitignore *gitignore_new(void)
{
	struct gitignore *ignore = g_new(struct gitignore, 1);

	ignore->folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						(GDestroyNotify)g_array_unref);
	return ignore;
}

void gitignore_free(struct gitignore *ignore)
{
	if (!ignore)
		return;
	g_hash_table_unref(ignore->folders);
	g_free(ignore);
}

static void clear_rule(gpointer rule)
{
	g_strfreev(((struct rule *)rule)->parts);
}

static void add_rule(GArray *rules, char *line)
{
	struct rule rule = { .negated = *line == '!' };
	char *pattern = line + rule.negated;
	size_t length = strcspn(pattern, "\r");

	while (length && pattern[length - 1] == ' ' && !(length > 1 && pattern[length - 2] == '\\'))
		length--;
	rule.only_folders = length && pattern[length - 1] == '/';
	pattern[length - rule.only_folders] = '\0';
	if (*line == '#' || !*pattern)
		return;
	/* Without a slash, a pattern matches at any depth. */
	g_autofree char *anchored =
		g_strconcat(strchr(pattern, '/') ? "" : "**/", pattern + (*pattern == '/'), NULL);

	rule.parts = g_strsplit(anchored, "/", -1);
	g_array_append_val(rules, rule);
}

void gitignore_add(struct gitignore *ignore, const char *folder, const char *text)
{
	g_auto(GStrv) lines = g_strsplit(text_start(text), "\n", -1);
	GArray *rules = g_hash_table_lookup(ignore->folders, folder);

	if (!rules) {
		rules = g_array_new(false, false, sizeof(struct rule));
		g_array_set_clear_func(rules, clear_rule);
		g_hash_table_insert(ignore->folders, g_strdup(folder), rules);
	}
	for (char **line = lines; *line; line++)
		add_rule(rules, *line);
}

bool gitignore_add_file(struct gitignore *ignore, const char *folder, const char *path,
			GError **error)
{
	if (!fs_is_file(path))
		return true;
	g_autofree char *text = fs_read(path, GITIGNORE_MAX_BYTES, NULL, error);

	if (text)
		gitignore_add(ignore, folder, text);
	return text != NULL;
}

/* Only the latest `**` is ever given more components, which keeps hostile patterns quick. */
static bool parts_match(char *const *pattern, char *const *path)
{
	char *const *after_stars = NULL, *const *resume = NULL;

	while (*path) {
		if (str_equal(*pattern, "**")) {
			if (!*++pattern)
				return true;
			after_stars = pattern;
			resume = path;
		} else if (*pattern && fnmatch(*pattern, *path, 0) == 0) {
			pattern++;
			path++;
		} else if (after_stars) {
			pattern = after_stars;
			path = ++resume;
		} else {
			return false;
		}
	}
	return !*pattern;
}

/* The last rule that matches decides. */
static const struct rule *deciding_rule(const GArray *rules, char *const *path, bool is_folder)
{
	for (unsigned i = rules ? rules->len : 0; i--;) {
		const struct rule *rule = &g_array_index(rules, struct rule, i);

		if ((is_folder || !rule->only_folders) && parts_match(rule->parts, path))
			return rule;
	}
	return NULL;
}

bool gitignore_matches(const struct gitignore *ignore, const char *path, bool is_folder)
{
	g_auto(GStrv) parts = g_strsplit(path, "/", -1);
	g_autofree char *folder = g_strdup(path);

	for (unsigned depth = g_strv_length(parts); depth--;) {
		*(depth ? strrchr(folder, '/') : folder) = '\0';
		const struct rule *rule = deciding_rule(
			g_hash_table_lookup(ignore->folders, folder), parts + depth, is_folder);

		if (rule)
			return !rule->negated;
	}
	return false;
}
