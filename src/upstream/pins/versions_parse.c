/* From the sections of a VERSIONS file to its structs. */
#include "base/repo_url.h"
#include "base/str.h"
#include "upstream/pins/commit_text.h"
#include "upstream/pins/env_section.h"
#include "upstream/pins/followed_builds.h"
#include "upstream/pins/ini.h"
#include "upstream/pins/versions_file.h"

static bool fail_unknown(GError **error, struct location where, const char *what, const char *word,
			 const char *const *known)
{
	const char *near = str_nearest(word, known);
	g_autofree char *all = g_strjoinv(", ", (char **)known);

	if (near)
		return fail_at(error, where, "unknown %s '%s'; did you mean '%s'?", what, word,
			       near);
	return fail_at(error, where, "unknown %s '%s'; expected one of: %s", what, word, all);
}

static const char *word(const struct ini_section *section, unsigned index)
{
	return section->words->pdata[index];
}

/* A key without a value counts as absent. */
static const struct ini_entry *given(const struct ini_section *section, const char *key)
{
	const struct ini_entry *entry = ini_find(section, key);

	return entry && *entry->value ? entry : NULL;
}

static char *text_of(const struct ini_section *section, const char *key)
{
	const struct ini_entry *entry = given(section, key);

	return entry ? g_strdup(entry->value) : NULL;
}

static GPtrArray *list_of(const struct ini_section *section, const char *key)
{
	const struct ini_entry *entry = given(section, key);
	g_auto(GStrv) items = g_strsplit_set(entry ? entry->value : "", " \t,", -1);
	GPtrArray *list = strings_new();

	for (char **item = items; *item; item++)
		if (**item)
			strings_add(list, *item);
	return list;
}

/* For globs and paths, which may have a comma within braces. ini_join_words writes them. */
static bool read_words(const struct ini_section *section, const char *key, GPtrArray **list,
		       struct location *where, GError **error)
{
	const struct ini_entry *entry = given(section, key);
	g_auto(GStrv) words = NULL;

	if (!entry)
		return true;
	*where = entry->value_at;
	g_auto(GStrv) parts =
		g_regex_split_simple("(?<!\\\\),(?![^{]*})", entry->value, G_REGEX_RAW, 0);
	g_autofree char *spaced = g_strjoinv(" ", parts);

	if (!g_shell_parse_argv(spaced, NULL, &words, NULL))
		return fail_at(error, *where, "%s takes a list of words, with quotes in pairs",
			       key);
	*list = strings_new();
	strings_add_all(*list, (const char *const *)words);
	return true;
}

static bool read_flag(const struct ini_entry *entry, bool *flag, GError **error)
{
	g_autofree char *value = g_ascii_strdown(entry ? entry->value : "false", -1);

	*flag = g_strv_contains(STRV("true", "yes", "on", "1"), value);
	return !entry || *flag || g_strv_contains(STRV("false", "no", "off", "0"), value) ||
	       fail_at(error, entry->value_at, "%s must be true or false", entry->key);
}

static bool read_commits(struct pin *pin, GError **error)
{
	const struct ini_entry *commit = given(pin->section, "commit");

	if (commit &&
	    !(pin->commit = commit_at_place(commit->value, commit->value_at, NULL, error)))
		return fail_hint(error, "to pin a tag or branch: pkgtool pin %s --to REV",
				 pin->name);
	for (unsigned i = 0; i < pin->requires->len; i++) {
		char **slot = (char **)&pin->requires->pdata[i];
		char *hash = commit_at_place(*slot, pin_place(pin, "requires"), NULL, error);

		if (!hash)
			return false;
		str_replace(slot, hash);
	}
	return true;
}

static void read_from(struct pin *pin)
{
	pin->from = text_of(pin->section, "from");
	char *colon = pin->from ? strchr(pin->from, ':') : NULL;

	if (!colon)
		return;
	*colon = '\0';
	g_strchomp(pin->from);
	if (*g_strchug(colon + 1))
		pin->from_file = g_strdup(colon + 1);
}

static bool check_pin_name(const struct versions_file *file, const struct ini_section *section,
			   GError **error)
{
	const char *name = word(section, 1);
	const struct pin *twin = versions_file_pin(file, name);

	if (file->pins->len == VERSIONS_MAX_PINS)
		return fail_at(error, section->where, "over the limit of %d pins",
			       VERSIONS_MAX_PINS);
	if (twin)
		return fail_at(error, section->where, "duplicate pin '%s'; it is also on line %d",
			       name, twin->where.line);
	if (g_ascii_isalpha(*name) && !name[strspn(name, PIN_NAME_CHARACTERS)])
		return true;
	return fail_at(error, section->where,
		       "a pin's name is a letter, then letters, digits, `-` and `_`, since recipes "
		       "use it in variables");
}

/* A file cannot name the commit that holds it, so such a pin is written with its path alone. */
static bool is_head(const struct versions_file *file, const struct pin *pin)
{
	if (pin->track || pin->from || given(pin->section, "commit") ||
	    !repo_url_is_relative(pin->url))
		return false;
	g_autofree char *location = pin_location(file, pin);

	return path_within(file->folder, location) != NULL;
}

static bool read_pin(struct versions_file *file, const struct ini_section *section, GError **error)
{
	if (!check_pin_name(file, section, error))
		return false;
	struct pin *pin = g_new(struct pin, 1);

	*pin = (struct pin){ .name = g_strdup(word(section, 1)),
			     .url = text_of(section, "url"),
			     .track = text_of(section, "track"),
			     .describe = text_of(section, "describe"),
			     .requires = list_of(section, "requires"),
			     .where = section->where,
			     .section = section };
	g_ptr_array_add(file->pins, pin);
	read_from(pin);
	if (!pin->url && !pin->from)
		return fail_at(error, pin->where, "pin %s needs a `url` or a `from`", pin->name);
	if (pin->track && pin->from)
		return fail_at(error, pin_place(pin, "track"),
			       "pin %s is `from` %s, so it cannot `track` as well", pin->name,
			       pin->from);
	if (given(section, "patches") && !pin->from)
		return fail_at(
			error, pin_place(pin, "patches"),
			"`patches` applies those that a parent lists, but pin %s has no `from`",
			pin->name);
	pin->is_head = is_head(file, pin);
	return read_commits(pin, error) && read_flag(given(section, "tie"), &pin->tie, error) &&
	       read_flag(given(section, "patches"), &pin->applies_patches, error);
}

static bool read_release(struct versions_file *file, const struct ini_section *section,
			 GError **error)
{
	struct release *release = release_read(section, error);

	if (release)
		g_ptr_array_add(file->releases, release);
	return release;
}

static bool read_history(struct versions_file *file, const struct ini_section *section,
			 GError **error)
{
	const struct ini_entry *url = given(section, "url");

	if (!url)
		return fail_at(error, section->where, "history %s needs a `url`", word(section, 1));
	struct history *history = g_new(struct history, 1);

	*history = (struct history){ g_ascii_strdown(word(section, 1), -1),
				     repo_url_locate(url->value, file->folder),
				     list_of(section, "packages"),
				     list_of(section, "upstream"),
				     list_of(section, "also"),
				     text_of(section, "pin"),
				     section->where };
	for (char **name = (char **)strings_vector(history->packages); *name; name++)
		str_replace(name, g_ascii_strdown(*name, -1));
	strings_add_unique(history->packages, history->name);
	g_ptr_array_add(file->histories, history);
	return true;
}

static char *channel_of(const struct versions_file *file, const struct ini_section *section,
			const char *key)
{
	const struct ini_entry *entry = given(section, key);

	return entry ? repo_url_locate(entry->value, file->folder) : NULL;
}

static bool read_nightly(struct versions_file *file, const struct ini_section *section,
			 GError **error)
{
	const struct ini_entry *keep = given(section, "keep");
	guint64 count = 0;

	if (keep && !g_ascii_string_to_unsigned(keep->value, 10, 1, G_MAXINT, &count, NULL))
		return fail_at(error, keep->value_at, "keep must be a whole number, 1 or more");
	file->nightly =
		(struct nightly_settings){ channel_of(file, section, "channel"),
					   text_of(section, "label"), text_of(section, "series"),
					   channel_of(file, section, "ledger"), (int)count };
	struct nightly_settings *nightly = &file->nightly;

	return read_words(section, "optional", &nightly->optional, &nightly->optional_at, error) &&
	       read_words(section, "platforms", &nightly->platforms, &nightly->platforms_at,
			  error) &&
	       read_words(section, "follow", &nightly->follow, &nightly->follow_at, error) &&
	       read_words(section, "runners", &nightly->runners, &nightly->runners_at, error) &&
	       read_words(section, "test_runners", &nightly->test_runners,
			  &nightly->test_runners_at, error) &&
	       read_flag(given(section, "require_tests"), &nightly->require_tests, error);
}

static bool read_env(struct versions_file *file, const struct ini_section *section,
		     GError **error G_GNUC_UNUSED)
{
	file->env = section;
	return true;
}

static bool read_project(struct versions_file *file, const struct ini_section *section,
			 GError **error)
{
	g_autoptr(GPtrArray) paths = NULL;
	struct location where;

	if (!read_words(section, "recipes", &paths, &where, error))
		return false;
	for (const char *const *path = strings_vector(paths); *path; path++)
		g_ptr_array_add(file->recipes, g_canonicalize_filename(*path, file->folder));
	return true;
}

static bool read_followed(struct versions_file *file, const struct ini_section *section,
			  GError **error)
{
	return followed_builds_read(file->followed, section, error);
}

static const struct section_kind {
	const char *name, *heading;
	unsigned words;
	const char *const *keys; /* NULL takes any */
	bool (*read)(struct versions_file *file, const struct ini_section *section, GError **error);
	unsigned optional_words;
} kinds[] = {
	{ "pin", "[pin NAME]", 2,
	  STRV("url", "track", "commit", "describe", "from", "requires", "tie", "patches"),
	  read_pin },
	{ "release", "[release PACKAGE VERSION]", 3, NULL, read_release, 1 },
	{ "history", "[history NAME]", 2, STRV("url", "packages", "upstream", "also", "pin"),
	  read_history },
	{ "nightly", "[nightly]", 1,
	  STRV("channel", "label", "keep", "series", "ledger", "optional", "platforms", "follow",
	       "require_tests", "runners", "test_runners"),
	  read_nightly },
	{ "env", "[env]", 1, NULL, read_env },
	{ "project", "[project]", 1, STRV("recipes"), read_project },
	{ "followed", "[followed]", 1, NULL, read_followed },
};

static bool read_section(struct versions_file *file, const struct ini_section *section,
			 GError **error)
{
	g_autoptr(GPtrArray) names = strings_new();
	const struct section_kind *kind = NULL;

	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		strings_add(names, kinds[i].name);
		if (str_equal(kinds[i].name, word(section, 0)))
			kind = &kinds[i];
	}
	if (!kind)
		return fail_unknown(error, section->where, "section", word(section, 0),
				    strings_vector(names));
	if (section->words->len < kind->words ||
	    section->words->len > kind->words + kind->optional_words)
		return fail_at(error, section->where, "write the heading as %s", kind->heading);
	for (unsigned i = 0; kind->keys && i < section->entries->len; i++) {
		const struct ini_entry *entry = section->entries->pdata[i];

		if (!g_strv_contains(kind->keys, entry->key))
			return fail_unknown(error, entry->key_at, "key", entry->key, kind->keys);
	}
	return kind->read(file, section, error);
}

static bool read_preamble(const struct ini_section *preamble, GError **error)
{
	const struct ini_entry *format = ini_find(preamble, "format");
	guint64 number = VERSIONS_FORMAT;

	if (format && !g_ascii_string_to_unsigned(format->value, 10, 1, G_MAXINT, &number, NULL))
		return fail_at(error, format->value_at, "format must be a whole number");
	if (format && number > VERSIONS_FORMAT) {
		fail_at(error, format->value_at,
			"format %s is newer than the format %d that this "
			"pkgtool reads",
			format->value, VERSIONS_FORMAT);
		return fail_hint(error, "upgrade pkgtool");
	}
	for (unsigned i = 0; i < preamble->entries->len; i++) {
		const struct ini_entry *entry = preamble->entries->pdata[i];

		if (entry != format)
			return fail_at(error, entry->key_at,
				       "'%s' is outside any section, such as [pin NAME]",
				       entry->key);
	}
	return true;
}

static bool read_sections(struct versions_file *file, GError **error)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (unsigned i = 1; i < file->sections->len; i++) {
		struct ini_section *section = file->sections->pdata[i];
		g_autofree char *heading = strings_join(section->words, " ");
		const struct ini_section *twin = g_hash_table_lookup(seen, heading);

		if (twin)
			return fail_at(error, section->where,
				       "duplicate section [%s]; it is also on line %d", heading,
				       twin->where.line);
		g_hash_table_insert(seen, g_steal_pointer(&heading), section);
		if (!read_section(file, section, error))
			return false;
	}
	return true;
}

/* Afterwards each `from` is spelled as its pin's name is. */
static bool link_parents(struct versions_file *file, GError **error)
{
	g_autoptr(GPtrArray) names = versions_file_pin_names(file);

	for (unsigned i = 0; i < file->pins->len; i++) {
		struct pin *pin = file->pins->pdata[i];

		if (!pin->from)
			continue;
		pin->parent = versions_file_pin(file, pin->from);
		if (!pin->parent)
			return fail_unknown(error, pin_place(pin, "from"), "pin", pin->from,
					    strings_vector(names));
		str_replace(&pin->from, g_strdup(pin->parent->name));
		for (const struct pin *above = pin->parent; above; above = above->parent)
			if (above == pin)
				return fail_at(error, pin_place(pin, "from"),
					       "the `from` keys form a cycle through pin %s",
					       pin->name);
	}
	return true;
}

struct versions_file *versions_file_parse(const struct text_file *text, GError **error)
{
	g_autoptr(VersionsFile) file = versions_file_new(text);

	file->sections = ini_parse(text, "env", error);
	if (file->sections && read_preamble(file->sections->pdata[0], error) &&
	    read_sections(file, error) && link_parents(file, error) &&
	    env_section_check(file, error))
		return g_steal_pointer(&file);
	return NULL;
}

struct versions_file *versions_file_load(const char *path, GError **error)
{
	g_autoptr(TextFile) text = text_file_load(path, error);

	return text ? versions_file_parse(text, error) : NULL;
}
