#include "upstream/pins/pin_format.h"

#include "base/str.h"
#include "base/text_file.h"
#include "conda/tag_version.h"

#define BLANKS " \t\r\n"

static void add_named_by_path(const struct pin_text *file, const char *ref, const char *key)
{
	g_autofree char *name = pin_path_subject(file->path);

	pin_text_add(file, name, NULL, ref, key);
}

static const char *skip_blanks_and_comments(const char *at)
{
	at += strspn(at, BLANKS);
	while (*at == '#') {
		at += strcspn(at, "\n");
		at += strspn(at, BLANKS);
	}
	return at;
}

static void parse_lone_hash(const struct pin_text *file)
{
	const char *start = skip_blanks_and_comments(file->text);
	g_autofree char *word = g_strndup(start, strcspn(start, BLANKS));

	if (str_is_hex(word, COMMIT_DIGITS) && !*skip_blanks_and_comments(start + strlen(word)))
		add_named_by_path(file, word, NULL);
}

/* The text between the quotes of a line `KEY = "text"`, or NULL. */
static char *toml_string(const char *line, const char *key)
{
	if (!g_str_has_prefix(line, key))
		return NULL;
	const char *quote = line + strlen(key) + strspn(line + strlen(key), " =");

	return *quote == '"' ? g_strndup(quote + 1, strcspn(quote + 1, "\"")) : NULL;
}

/* A crate from git has the line `source = "git+URL?branch=NAME#COMMIT"` below its name. */
static void parse_cargo_lock(const struct pin_text *file)
{
	g_auto(GStrv) lines = g_strsplit_set(file->text, "\n", -1);
	g_autofree char *crate = NULL;

	for (char **line = lines; *line && file->pins->len <= MAX_TREE_PINS; line++) {
		g_autofree char *source = toml_string(*line, "source");
		const char *hash = source ? strrchr(source, '#') : NULL;

		if (g_str_has_prefix(*line, "name"))
			str_replace(&crate, toml_string(*line, "name"));
		if (!crate || !hash || !g_str_has_prefix(source, "git+"))
			continue;
		const char *address = source + strlen("git+");
		g_autofree char *url = g_strndup(address, strcspn(address, "?#"));

		pin_text_add(file, crate, url, hash + 1, crate);
	}
}

bool pin_format_is_likely(const char *path)
{
	const char *const *endings = STRV(".json", ".lock", ".resolved", ".cmake", ".cmake.in",
					  "CMakeLists.txt", "CMakeLists.txt.in");

	for (; *endings; endings++)
		if (g_str_has_suffix(path, *endings))
			return true;
	return false;
}

void pin_format_parse(const struct pin_text *file)
{
	struct pin_text plain = *file;

	plain.text = text_start(file->text);
	char first = plain.text[strspn(plain.text, BLANKS)];

	if (strstr(plain.text, "[[package]]"))
		parse_cargo_lock(&plain);
	else if (first == '{' || first == '[')
		pin_format_parse_json(&plain);
	else if (strstr(file->path, ".cmake") || strstr(file->path, "CMakeLists"))
		pin_format_parse_cmake(&plain);
	else
		parse_lone_hash(&plain);
}

static bool is_word_character(char c)
{
	return g_ascii_isalnum(c) || c == '_' || c == '-';
}

/* The end of the next whole `word` at or after `at` that no comment hides, or NULL. */
static const char *after_word(const char *text, const char *at, const char *word)
{
	size_t length = strlen(word);

	for (; *at; at++) {
		bool starts_word = at == text || !is_word_character(at[-1]);

		if (starts_word && *at == '#' && !g_str_has_prefix(at, "#define"))
			at += strcspn(at, "\n") - 1;
		else if (starts_word && g_ascii_strncasecmp(at, word, length) == 0 &&
			 !is_word_character(at[length]))
			return at + length;
	}
	return NULL;
}

/* The next full hash before `end`, or NULL. */
static const char *find_hash(const char *at, const char *end)
{
	while (at < end) {
		const char *start = at;
		bool is_hex = true;

		for (; at < end && g_ascii_isalnum(*at); at++)
			is_hex = is_hex && g_ascii_isxdigit(*at);
		if (is_hex && at - start == COMMIT_DIGITS)
			return start;
		at++;
	}
	return NULL;
}

/* What is assigned at `at`: a hash on the value's line, or else its first word. */
static char *assigned_value(const char *at)
{
	at += strspn(at, BLANKS "\"':=?-[]{");
	const char *hash = find_hash(at, at + strcspn(at, "#\n"));

	return hash ? g_strndup(hash, COMMIT_DIGITS) : g_strndup(at, strcspn(at, BLANKS "\"',;)}"));
}

void pin_format_parse_key(const struct pin_text *file, const char *key)
{
	g_auto(GStrv) words = g_strsplit(key, ".", -1);
	const char *at = file->text;

	for (char **word = words; *word && at; word++)
		at = after_word(file->text, at, *word);
	g_autofree char *value = at ? assigned_value(at) : NULL;

	if (!str_empty(value))
		add_named_by_path(file, value, key);
}

void pin_format_parse_any_hash(const struct pin_text *file)
{
	const char *end = file->text + strlen(file->text);
	const char *first = find_hash(file->text, end);

	if (!first)
		return;
	for (const char *at = first; at; at = find_hash(at + COMMIT_DIGITS, end))
		if (g_ascii_strncasecmp(at, first, COMMIT_DIGITS) != 0)
			return;
	g_autofree char *hash = g_strndup(first, COMMIT_DIGITS);

	add_named_by_path(file, hash, NULL);
}
