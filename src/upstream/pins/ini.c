#include "upstream/pins/ini.h"

#include "base/str.h"

struct line {
	const struct text_file *file;
	int number;
	const char *text;
	const char *cased; /* as for ini_parse */
};

static struct location place(const struct line *line, const char *at)
{
	return (struct location){ line->file, line->number,
				  (int)g_utf8_pointer_to_offset(line->text, at) + 1 };
}

/* Text pasted from a web page brings no-break and zero-width spaces along. */
static bool is_blank(const char *at)
{
	gunichar letter = g_utf8_get_char(at);

	return g_unichar_isspace(letter) || letter == 0x200b || letter == 0xfeff;
}

static const char *skip_blanks(const char *at)
{
	while (is_blank(at))
		at = g_utf8_next_char(at);
	return at;
}

static const char *trim_end(const char *start, const char *end)
{
	while (end > start && is_blank(g_utf8_prev_char(end)))
		end = g_utf8_prev_char(end);
	return end;
}

static bool only_comment_follows(const char *at)
{
	at = skip_blanks(at);
	return !*at || *at == '#' || *at == ';';
}

/* The opening and closing quote that `at` starts with, or NULL. */
static const char *const *quotes_at(const char *at)
{
	static const char *const pairs[][2] = {
		{ "\"", "\"" }, { "'", "'" }, { "\u201c", "\u201d" }, { "\u2018", "\u2019" }
	};

	for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
		if (g_str_has_prefix(at, pairs[i][0]))
			return pairs[i];
	return NULL;
}

/* A comment begins after a blank, so a URL keeps its #fragment. */
static const char *bare_value_end(const char *start)
{
	const char *at = start;

	while (*at && !(strchr("#;", *at) && (at == start || is_blank(g_utf8_prev_char(at)))))
		at++;
	return trim_end(start, at);
}

static bool parse_value(const struct line *line, const char *start, struct ini_entry *entry,
			GError **error)
{
	const char *const *quotes = quotes_at(start);
	const char *inside = quotes ? start + strlen(quotes[0]) : start;
	const char *end = quotes ? strstr(inside, quotes[1]) : bare_value_end(start);

	while (quotes && end && !only_comment_follows(end + strlen(quotes[1])))
		end = strstr(end + 1, quotes[1]);
	entry->value_at = place(line, start);
	if (!end)
		return fail_at(error, entry->value_at, "the value does not end with its quote");
	entry->value = g_strndup(inside, end - inside);
	entry->start = start - line->text;
	entry->end = end - line->text + (quotes ? strlen(quotes[1]) : 0);
	return true;
}

static void free_entry(gpointer data)
{
	struct ini_entry *entry = data;

	g_free(entry->key);
	g_free(entry->value);
	g_free(entry);
}

static bool parse_entry(const struct line *line, const char *start, struct ini_section *section,
			GError **error)
{
	const char *equals = strpbrk(start, "=:");

	if (!equals || equals == start || g_str_has_prefix(equals, "://"))
		return fail_at(error, place(line, start), "expected `key = value` or `[section]`");
	struct ini_entry *entry = g_new0(struct ini_entry, 1);

	g_ptr_array_add(section->entries, entry);
	entry->key = g_strndup(start, trim_end(start, equals) - start);
	if (!str_equal(strings_vector(section->words)[0], line->cased))
		str_replace(&entry->key, g_ascii_strdown(entry->key, -1));
	entry->key_at = place(line, start);
	const struct ini_entry *earlier = ini_find(section, entry->key);

	if (earlier)
		return fail_at(error, entry->key_at, "duplicate key '%s'; it is also on line %d",
			       entry->key, earlier->key_at.line);
	g_hash_table_insert(section->by_key, entry->key, entry);
	return parse_value(line, skip_blanks(equals + 1), entry, error);
}

static void free_section(gpointer data)
{
	struct ini_section *section = data;

	g_ptr_array_unref(section->words);
	g_hash_table_unref(section->by_key);
	g_ptr_array_unref(section->entries);
	g_free(section);
}

static struct ini_section *add_section(GPtrArray *sections, struct location where)
{
	struct ini_section *section = g_new(struct ini_section, 1);

	*section = (struct ini_section){ strings_new(), g_ptr_array_new_with_free_func(free_entry),
					 g_hash_table_new(g_str_hash, g_str_equal), where };
	g_ptr_array_add(sections, section);
	return section;
}

static bool parse_heading(const struct line *line, const char *start, GPtrArray *sections,
			  GError **error)
{
	struct ini_section *section = add_section(sections, place(line, start));
	const char *end = strchr(start, ']');

	if (!end)
		return fail_at(error, section->where, "the section heading lacks its `]`");
	if (!only_comment_follows(end + 1))
		return fail_at(error, place(line, skip_blanks(end + 1)),
			       "unexpected text after the section heading");
	for (const char *at = start + 1; at < end;) {
		const char *word = at;

		while (at < end && !is_blank(at) && !strchr("\"'", *at))
			at = g_utf8_next_char(at);
		if (at > word)
			g_ptr_array_add(section->words, section->words->len
								? g_strndup(word, at - word)
								: g_ascii_strdown(word, at - word));
		at = g_utf8_next_char(at);
	}
	return section->words->len || fail_at(error, section->where, "the section has no name");
}

static bool parse_line(const struct line *line, GPtrArray *sections, GError **error)
{
	const char *start = skip_blanks(line->text);

	if (only_comment_follows(start))
		return true;
	if (*start == '[')
		return parse_heading(line, start, sections, error);
	return parse_entry(line, start, sections->pdata[sections->len - 1], error);
}

GPtrArray *ini_parse(const struct text_file *file, const char *cased, GError **error)
{
	g_autoptr(GPtrArray) sections = g_ptr_array_new_with_free_func(free_section);
	int number = 1;

	add_section(sections, (struct location){ file, 1, 1 });
	for (const char *at = file->text; *at; at = strchr(at, '\n') + 1) {
		g_autofree char *text = g_strndup(at, strchr(at, '\n') - at);

		if (number > INI_MAX_LINES)
			return or_null(fail(error, ERR_INVALID, "%s is over the limit of %d lines",
					    file->path, INI_MAX_LINES));
		if (!parse_line(&(struct line){ file, number++, text, cased }, sections, error))
			return NULL;
	}
	return g_steal_pointer(&sections);
}

const struct ini_entry *ini_find(const struct ini_section *section, const char *key)
{
	return g_hash_table_lookup(section->by_key, key);
}

static char *in_quotes(const char *value, bool single)
{
	const char *quote = single || strchr(value, '"') ? "'" : "\"";

	return g_strconcat(quote, value, quote, NULL);
}

char *ini_spell(const char *value)
{
	bool reads_back = !quotes_at(value) && !is_blank(value) && !*bare_value_end(value);

	return reads_back ? g_strdup(value) : in_quotes(value, false);
}

char *ini_join_words(const GPtrArray *words)
{
	GString *value = g_string_new(NULL);

	for (guint i = 0; i < words->len; i++) {
		g_string_append(value, i ? " " : "");
		for (const char *at = words->pdata[i]; *at; at++)
			g_string_append_printf(value, "%s%c",
					       strchr(" \t,\"'\\#;", *at) ? "\\" : "", *at);
	}
	return g_string_free(value, false);
}

/* A value that was in quotes stays in them. */
static void append_value(GString *out, const char *value, char old_first)
{
	g_autofree char *spelled = old_first == '"' || old_first == '\''
					   ? in_quotes(value, old_first == '\'')
					   : ini_spell(value);

	g_string_append(out, spelled);
}

static void append_changed_line(GString *out, const char *line, size_t length,
				const struct ini_edit *edit)
{
	const struct ini_entry *entry = edit->entry;
	bool was_empty = entry->start == entry->end;

	g_string_append_len(out, line, (gssize)entry->start);
	if (was_empty && line[entry->start - 1] != ' ')
		g_string_append_c(out, ' ');
	append_value(out, edit->value, line[entry->start]);
	if (was_empty && entry->end < length)
		g_string_append_c(out, ' ');
	g_string_append_len(out, line + entry->end, (gssize)(length - entry->end));
}

/* `edits` holds those of this line only, and may be NULL. */
static void append_line(GString *out, const char *line, size_t length, const GPtrArray *edits,
			const char *newline)
{
	const struct ini_edit *change = NULL;

	for (unsigned i = 0; edits && i < edits->len; i++)
		if (!((struct ini_edit *)edits->pdata[i])->new_key)
			change = edits->pdata[i];
	if (change)
		append_changed_line(out, line, length, change);
	else
		g_string_append_len(out, line, (gssize)length);
	for (unsigned i = 0; edits && i < edits->len; i++) {
		const struct ini_edit *edit = edits->pdata[i];

		if (!edit->new_key)
			continue;
		g_string_append_printf(out, "%s%.*s%s = ", newline, (int)strspn(line, " \t"), line,
				       edit->new_key);
		append_value(out, edit->value, '\0');
	}
}

static GHashTable *edits_by_line(const GArray *edits)
{
	GHashTable *lines =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);

	for (unsigned i = 0; i < edits->len; i++) {
		struct ini_edit *edit = &g_array_index(edits, struct ini_edit, i);
		gpointer number = GINT_TO_POINTER(edit->entry->key_at.line);

		if (!g_hash_table_contains(lines, number))
			g_hash_table_insert(lines, number, g_ptr_array_new());
		g_ptr_array_add(g_hash_table_lookup(lines, number), edit);
	}
	return lines;
}

char *ini_rewrite(const struct text_file *file, const GArray *edits)
{
	g_autoptr(GHashTable) lines = edits_by_line(edits);
	GString *out = g_string_new_len(file->raw, text_start(file->raw) - file->raw);
	g_autofree char *newline = g_strdup("\n");

	const char *line = file->raw + out->len;

	for (int number = 1; *line; number++) {
		size_t length = strcspn(line, "\r\n");
		size_t ending = strspn(line + length, "\r");

		ending += line[length + ending] == '\n';
		if (ending)
			str_replace(&newline, g_strndup(line + length, ending));
		append_line(out, line, length, g_hash_table_lookup(lines, GINT_TO_POINTER(number)),
			    newline);
		g_string_append(out, ending ? newline : "");
		line += length + ending;
	}
	return g_string_free(out, false);
}
