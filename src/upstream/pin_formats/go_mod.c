/* Pins in go.mod. A pseudo-version ends in a short hash, and any other version is a tag. */
#include "base/str.h"
#include "upstream/pin_formats/paths.h"
#include "upstream/pin_formats/readers.h"

struct requirement {
	char *module, *version;
	bool indirect;
};

struct go_mod {
	GArray *required;
	struct text_map *replaced; /* from "MODULE[ VERSION]" to "MODULE VERSION" or a folder */
	char *block;               /* the directive whose parentheses are open */
};

static void clear_requirement(gpointer data)
{
	struct requirement *requirement = data;

	g_free(requirement->module);
	g_free(requirement->version);
}

/* The line's words before any comment, without quotes. */
static GPtrArray *words_of(const char *line)
{
	const char *comment = strstr(line, "//");
	g_autofree char *code = comment ? g_strndup(line, comment - line) : g_strdup(line);
	g_auto(GStrv) parts = g_strsplit_set(code, " \t\r\"", -1);
	GPtrArray *words = strings_new();

	for (char **part = parts; *part; part++)
		if (**part)
			strings_add(words, *part);
	return words;
}

static void read_line(struct go_mod *mod, const char *line)
{
	g_autoptr(GPtrArray) words = words_of(line);
	const char *const *word = strings_vector(words);

	if (!*word)
		return;
	if (str_equal(word[0], ")") || str_equal(word[1], "(")) {
		str_replace(&mod->block, word[1] ? g_strdup(word[0]) : NULL);
		return;
	}
	const char *directive = mod->block ?: *word++;
	g_autofree char *rest = g_strjoinv(" ", (char **)word);
	g_auto(GStrv) sides = g_strsplit(rest, " => ", 2);

	if (str_equal(directive, "require") && word[0] && word[1]) {
		struct requirement required = { g_strdup(word[0]), g_strdup(word[1]),
						strstr(line, "// indirect") != NULL };

		g_array_append_val(mod->required, required);
	} else if (str_equal(directive, "replace") && sides[0]) {
		text_map_set(mod->replaced, sides[0], sides[1]);
	}
}

/* Without the /v2 of a major version. */
static char *unversioned(const char *module)
{
	const char *last = pin_file_name(module);
	bool is_major = last > module && last[0] == 'v' && last[1] &&
			!last[1 + strspn(last + 1, G_CSET_DIGITS)];

	return is_major ? g_strndup(module, last - 1 - module) : g_strdup(module);
}

/* NULL where only the module's server could tell. `folder` gets its place in the repository. */
static char *repository_of(const char *module, char **folder)
{
	g_autofree char *path = unversioned(module);
	g_auto(GStrv) parts = g_strsplit(path, "/", 4);

	if (g_strv_length(parts) < 3)
		return NULL;
	bool is_go = g_str_has_prefix(path, "golang.org/x/");

	if (!is_go &&
	    !g_strv_contains(STRV("github.com", "gitlab.com", "bitbucket.org", "codeberg.org"),
			     parts[0]))
		return NULL;
	*folder = g_strdup(parts[3]);
	return is_go ? g_strconcat("https://go.googlesource.com/", parts[2], NULL)
		     : g_strdup_printf("https://%s/%s/%s", parts[0], parts[1], parts[2]);
}

/* A module is called after its repository, since "api" or "client" would say nothing. */
static char *name_of(const char *module)
{
	g_autofree char *folder = NULL;
	g_autofree char *path = repository_of(module, &folder) ?: unversioned(module);

	return g_strdup(pin_file_name(path));
}

static void add_module(const struct pin_text *file, const struct requirement *required,
		       const char *module, const char *version)
{
	static GRegex *pseudo;
	g_autofree char *name = name_of(required->module);
	g_autofree char *folder = NULL;
	g_autofree char *url = repository_of(module, &folder);
	g_autofree char *plain = g_strndup(version, strcspn(version, "+"));
	g_autoptr(GMatchInfo) match =
		str_match_ascii(&pseudo, "[-.]\\d{14}-([0-9a-f]{12})$", plain);
	g_autofree char *ref =
		match ? g_match_info_fetch(match, 1) : path_join(folder ?: "", plain);

	pin_text_add(file, name, url, *plain ? ref : NULL, required->module)->unlisted =
		!match || required->indirect;
}

static void add_requirement(const struct pin_text *file, const struct go_mod *mod,
			    const struct requirement *required)
{
	g_autofree char *exact = g_strconcat(required->module, " ", required->version, NULL);
	const char *used = text_map_get(mod->replaced, exact)
				   ?: text_map_get(mod->replaced, required->module) ?: exact;
	g_auto(GStrv) parts = g_strsplit(used, " ", 2);

	if (parts[0])
		add_module(file, required, parts[0], parts[1] ?: "");
}

void pin_read_go_mod(const struct pin_text *file)
{
	g_auto(GStrv) lines = g_strsplit_set(file->text, "\n", -1);
	g_autoptr(GArray) required = g_array_new(false, false, sizeof(struct requirement));
	g_autoptr(TextMap) replaced = text_map_new();
	struct go_mod mod = { required, replaced };

	g_array_set_clear_func(required, clear_requirement);
	for (char **line = lines; *line; line++)
		read_line(&mod, *line);
	g_free(mod.block);
	for (guint i = 0; i < required->len && !pin_text_is_full(file); i++)
		add_requirement(file, &mod, &g_array_index(required, struct requirement, i));
}
