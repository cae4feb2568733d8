/* Pins in a file of any format, once the user has named it. */
#include "base/str.h"
#include "conda/tag_version.h"
#include "upstream/pin_formats/formats.h"
#include "upstream/pin_formats/urls.h"

#define BLANKS " \t\r\n"

static void add_named_by_path(const struct pin_text *file, const char *ref, const char *key)
{
	g_autofree char *name = pin_path_subject(file->path);

	pin_text_add(file, name, NULL, ref, key)->classic = true;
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

static const char *line_start(const char *text, const char *at)
{
	while (at > text && at[-1] != '\n')
		at--;
	return at;
}

/* Where the `key:` or `[table]` whose name ends at `at` has no more members. */
static const char *members_end(const char *text, const char *at)
{
	const char *line = line_start(text, at);
	size_t indent = strspn(line, " \t");
	char sign = at[strspn(at, "\"'")];
	bool is_table = sign == ']' && *line == '[';

	if (!is_table && sign != ':')
		return strchr(at, '\0');
	while (*(at += strcspn(at, "\n"))) {
		size_t inner = strspn(++at, " \t");

		if (is_table ? *at == '[' && strncmp(at, line, strcspn(line, "]")) != 0
			     : inner <= indent && !strchr("-#{\r\n", at[inner]))
			break;
	}
	return at;
}

void pin_format_parse_key(const struct pin_text *file, const char *key)
{
	g_auto(GStrv) words = g_strsplit(key, ".", -1);
	const char *at = file->text;

	for (char **word = words; *word && at; word++) {
		const char *end = word > words && !word[1] ? members_end(file->text, at) : NULL;

		at = after_word(file->text, at, *word);
		if (end && at && at > end)
			return;
	}
	g_autofree char *value = at ? assigned_value(at) : NULL;

	if (!str_empty(value))
		add_named_by_path(file, value, key);
}

/* True if the text has the URL of a download, and the hash is no part of any. */
static bool is_beside_download(const char *text, const char *hash)
{
	bool found = false;

	for (;;) {
		g_autofree char *url = pin_url_next(&text);

		if (!url || strstr(url, hash))
			return !url && found;
		found = found || pin_url_is_download(url);
	}
}

/* True if words such as ENGINE_REV or `git checkout` stand before the hash on its line. */
static bool is_called_commit(const char *text, const char *hash)
{
	const char *start = line_start(text, hash);
	g_autofree char *lead = g_strdelimit(g_strndup(start, hash - start), "\t\"'=:?({$", ' ');

	return !strstr(lead, "//") && pin_has_word(lead, STRV("git", "commit", "rev", "revision",
							      "ref", "tag", "checkout"));
}

/* A copy with blanks in place of the lines that start with `#`, other than C's directives. */
static char *without_comments(const char *text)
{
	char *copy = g_strdup(text);

	for (char *at = copy; *(at += strspn(at, BLANKS));) {
		size_t length = strcspn(at, "\n");

		if (*at == '#' && !g_str_has_prefix(at, "#define"))
			memset(at, ' ', length);
		at += length;
	}
	return copy;
}

void pin_format_parse_any_hash(const struct pin_text *file)
{
	g_autofree char *text = without_comments(file->text);
	const char *end = text + strlen(text);
	const char *first = find_hash(text, end);

	if (!first)
		return;
	for (const char *at = first; at; at = find_hash(at + COMMIT_DIGITS, end))
		if (g_ascii_strncasecmp(at, first, COMMIT_DIGITS) != 0)
			return;
	g_autofree char *hash = g_strndup(first, COMMIT_DIGITS);

	if (is_called_commit(text, first) || !is_beside_download(text, hash))
		add_named_by_path(file, hash, NULL);
}
