#include "recipe/meta/mentions.h"

#include "base/str.h"

#define BLANKS " \t"

/* The rest of a line is not searched, since the time grows with the square of its length. */
#define SEARCHED_BYTES 8192

/* One place in a line where a key's name stands. */
struct spot {
	const char *line, *start, *end;
};

static bool is_word(char c)
{
	return g_ascii_isalnum(c) || c == '_';
}

static bool is_one_of(char c, const char *characters)
{
	return c && strchr(characters, c);
}

static bool starts_word(const struct spot *spot)
{
	return spot->start == spot->line || !is_word(spot->start[-1]);
}

/* Where the text before `at` ends, without its last characters that are among `skipped`. */
static const char *back_over(const char *line, const char *at, const char *skipped)
{
	while (at > line && strchr(skipped, at[-1]))
		at--;
	return at;
}

/* Where `word` begins if it stands just before `at`, or else NULL. `at` may be NULL. */
static const char *back_past(const char *line, const char *at, const char *word)
{
	size_t length = strlen(word);

	return at && (size_t)(at - line) >= length && strncmp(at - length, word, length) == 0
		       ? at - length
		       : NULL;
}

static bool follows_brace(const char *line, const char *at)
{
	return at && back_past(line, back_over(line, at, BLANKS), "{");
}

static const char *back_past_quote(const char *line, const char *at)
{
	return back_past(line, at, "'") ?: back_past(line, at, "\"");
}

/* Within the line's first brackets, which a blank precedes, and before an operator or the end. */
static bool in_selector(const struct spot *spot)
{
	const char *open = strchr(spot->line, '[');
	const char *hash = strchr(spot->line, '#');

	if (!open || open == spot->line || open >= spot->start || !g_ascii_isspace(open[-1]) ||
	    (hash && hash < open - 2) || memchr(open, ']', spot->start - open))
		return false;
	return starts_word(spot) && is_one_of(*spot->end, BLANKS "=<>!]");
}

/* The first thing in an expression, or the package of a pin that is. */
static bool opens_expression(const struct spot *spot)
{
	const char *line = spot->line, *quote = back_past_quote(line, spot->start);
	const char *call = quote ? back_past(line, back_over(line, quote, BLANKS), "(") : NULL;
	const char *pin =
		call ? back_past(line, back_over(line, call, G_CSET_a_2_z), "pin_") : NULL;

	return follows_brace(line, pin ?: spot->start) && *spot->end && !is_word(*spot->end) &&
	       strstr(spot->end + 1, "}}");
}

/* Whether a statement with this keyword, and without whitespace control, began before it. */
static bool in_statement(const struct spot *spot, const char *keyword)
{
	const char *percent = strchr(spot->end, '%');

	if (!percent || percent[1] != '}')
		return false;
	for (const char *at = spot->line; (at = strstr(at, "{%")) && at < spot->start;) {
		at += 2 + strspn(at + 2, BLANKS);
		if (g_str_has_prefix(at, keyword) && at + strlen(keyword) <= spot->start)
			return true;
	}
	return false;
}

static bool in_template(const struct spot *spot)
{
	const char *line = spot->line;

	if (opens_expression(spot) || in_statement(spot, "if") || in_statement(spot, "elif"))
		return true;
	if (!starts_word(spot) || is_word(*spot->end))
		return false;
	if (in_statement(spot, "set") && memchr(line, '=', spot->start - line))
		return true;
	return in_statement(spot, "for") &&
	       back_past(line, back_over(line, spot->start, BLANKS), "in");
}

/* The line's first variable, and one that a blank, a pipe or a brace ends. */
static bool in_shell(const struct spot *spot)
{
	const char *line = spot->line, *name = back_over(line, spot->start, BLANKS);
	const char *dollar = back_past(line, back_past(line, name, "{") ?: name, "$");

	return dollar && dollar == strchr(line, '$') && is_one_of(*spot->end, BLANKS "\r\n|}");
}

static bool is_mention(const struct spot *spot, enum mention_kind kind)
{
	switch (kind) {
	case MENTION_SHELL:
		return in_shell(spot);
	case MENTION_BATCH:
		return back_past(spot->line, spot->start, "%") && *spot->end == '%';
	default:
		return in_selector(spot) || (kind == MENTION_RECIPE && in_template(spot));
	}
}

static bool has_mention(const char *text, enum mention_kind kind, const char *key)
{
	for (const char *at = text; (at = strstr(at, key));) {
		const char *start = memrchr(text, '\n', at - text), *end = strchrnul(at, '\n');

		start = start ? start + 1 : text;
		end += *end == '\n';
		g_autofree char *line = g_strndup(start, MIN(end - start, SEARCHED_BYTES));

		for (at = line; (at = strstr(at, key)); at++)
			if (is_mention(&(struct spot){ line, at, at + strlen(key) }, kind))
				return true;
		at = end;
	}
	return false;
}

static void take(const json_t *variant, const char *key, json_t *found)
{
	json_object_set(found, key, json_object_get(variant, key));
}

/* An indented list item that is only a name. */
static void find_requirement(const char *line, const json_t *variant, json_t *found)
{
	const char *dash = line + strspn(line, BLANKS);

	if (dash == line || *dash != '-' || !is_one_of(dash[1], BLANKS))
		return;
	const char *name = dash + 1 + strspn(dash + 1, BLANKS);
	size_t length = strcspn(name, BLANKS "\n");
	g_autofree char *key = g_strdelimit(g_strndup(name, length), "-", '_');

	if (strchr("\n#[", name[length + strspn(name + length, BLANKS)]))
		take(variant, key, found);
}

/* `compiler('c')` and `stdlib('c')`, at the start of an expression. */
static void find_toolchain(const char *line, const char *function, const json_t *variant,
			   json_t *found)
{
	for (const char *at = line; (at = strstr(at, function)); at++) {
		const char *call = at + strlen(function);

		if (!follows_brace(line, at) || *call != '(' || !is_one_of(call[1], "'\""))
			continue;
		g_autofree char *key = g_strdup_printf("%.*s_%s", (int)strcspn(call + 2, "'\""),
						       call + 2, function);
		g_autofree char *version = g_strconcat(key, "_version", NULL);

		take(variant, key, found);
		take(variant, version, found);
	}
}

static bool calls_cdt(const char *text)
{
	for (const char *at = text; (at = strstr(at, "cdt(")); at++)
		if (follows_brace(text, at))
			return true;
	return false;
}

/* Each with its newline, if it has one. */
static GPtrArray *split_lines(const char *text)
{
	GPtrArray *lines = strings_new();

	for (size_t length; *text; text += length) {
		length = strcspn(text, "\n");
		length += text[length] == '\n';
		g_ptr_array_add(lines, g_strndup(text, length));
	}
	return lines;
}

void mentions_find(const char *text, enum mention_kind kind, const json_t *variant, json_t *found)
{
	g_autoptr(GPtrArray) lines = split_lines(kind == MENTION_RECIPE ? text : "");
	bool has_cdt = kind == MENTION_RECIPE && calls_cdt(text);
	const char *key;
	json_t *value;

	json_object_foreach((json_t *)variant, key, value) {
		if ((has_cdt && g_str_has_prefix(key, "cdt_")) ||
		    (*key && has_mention(text, kind, key)))
			json_object_set(found, key, value);
	}
	for (guint i = 0; i < lines->len; i++) {
		find_requirement(lines->pdata[i], variant, found);
		find_toolchain(lines->pdata[i], "compiler", variant, found);
		find_toolchain(lines->pdata[i], "stdlib", variant, found);
	}
	for (const char *const *tool = STRV("c_compiler", "cxx_compiler", "c_stdlib"); *tool;
	     tool++)
		if (kind == MENTION_RECIPE && json_object_get(found, *tool))
			take(variant, "CONDA_BUILD_SYSROOT", found);
}
