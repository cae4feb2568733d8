/*
 * Pins in Bazel's files, in DEPS and in Python. Only strings are evaluated. A call is judged by its
 * arguments and not by its name, since most projects wrap http_archive in a macro of their own.
 */
#include "base/str.h"
#include "conda/tag_version.h"
#include "upstream/pin_formats/labels.h"
#include "upstream/pin_formats/readers.h"
#include "upstream/pin_formats/starlark_tokens.h"
#include "upstream/pin_formats/urls.h"
#include "upstream/pin_formats/variables.h"

#define MAX_DEPTH 64
#define MAX_LISTED_URLS 256

struct reader {
	const struct pin_text *file;
	struct starlark_token token;
	struct pin_variables *globals;
	struct pin_variables *locals; /* of the function at hand, or NULL */
	struct pin_labels *labels;
	int condition_indent; /* of the outermost open `if`, or -1 */
	int depth;
	const char *label; /* what the expression at hand is assigned to, or NULL */
};

/* What stands within a pair of brackets: a call's arguments, or a list's or dictionary's items. */
typedef struct items {
	struct pin_variables *by_key; /* the others are called 0, 1 and so on */
	GPtrArray *keys;              /* string list: of the items that have a key and a URL */
	GPtrArray *urls;              /* string list: the values with a URL among the others */
	int positions;
} Items;

static void items_clear(struct items *items)
{
	pin_variables_free(items->by_key);
	g_ptr_array_unref(items->keys);
	g_ptr_array_unref(items->urls);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Items, items_clear)

static GPtrArray *read_expression(struct reader *reader);

static struct pin_variables *scope(const struct reader *reader)
{
	return reader->locals ?: reader->globals;
}

static void advance(struct reader *reader)
{
	reader->token = starlark_next(&reader->token);
}

static bool take(struct reader *reader, const char *text)
{
	bool found = starlark_is(&reader->token, text);

	if (found)
		advance(reader);
	return found;
}

/* At the start of a line, the same token would begin a statement. */
static bool take_within_line(struct reader *reader, const char *text)
{
	return (reader->token.indent < 0 || reader->depth > 1) && take(reader, text);
}

static char *take_text(struct reader *reader)
{
	char *text = g_strndup(reader->token.text, reader->token.length);

	advance(reader);
	return text;
}

/* Takes `NAME =` or `"KEY":`, and returns the name; or NULL. */
static char *take_key(struct reader *reader)
{
	struct starlark_token next = starlark_next(&reader->token);

	if (reader->token.kind == STARLARK_NAME
		    ? !starlark_is(&next, "=")
		    : reader->token.kind != STARLARK_STRING || !starlark_is(&next, ":"))
		return NULL;
	char *key = take_text(reader);

	advance(reader);
	return key;
}

static GPtrArray *read_labelled(struct reader *reader, const char *label)
{
	const char *outer = reader->label;

	reader->label = label ?: outer;
	GPtrArray *values = read_expression(reader);

	reader->label = outer;
	return values;
}

static bool has_url(const GPtrArray *values)
{
	for (guint i = 0; i < values->len; i++)
		if (strstr(values->pdata[i], "://"))
			return true;
	return false;
}

/* In a dictionary, a key such as "engine_revision" serves as a variable. */
static void note_entry(const struct reader *reader, const char *key, const GPtrArray *values)
{
	g_autofree char *dependency = pin_label_dependency(key);

	if (dependency || has_url(values))
		pin_variables_set(reader->globals, key, values, true);
	if (dependency)
		pin_labels_note(reader->labels, key, values);
}

static void read_item(struct reader *reader, struct items *items)
{
	bool is_entry = reader->token.kind == STARLARK_STRING;
	g_autofree char *key = take_key(reader);
	g_autoptr(GPtrArray) values = read_labelled(reader, key);
	g_autofree char *position = key ? NULL : g_strdup_printf("%d", items->positions++);

	pin_variables_set(items->by_key, key ?: position, values, false);
	if (key && is_entry && (has_url(values) || str_is_hex(values->pdata[0], COMMIT_DIGITS)))
		note_entry(reader, key, values);
	if (key && has_url(values))
		strings_add(items->keys, key);
	for (guint i = 0; !key && i < values->len && items->urls->len < MAX_LISTED_URLS; i++)
		if (strstr(values->pdata[i], "://"))
			strings_add(items->urls, values->pdata[i]);
}

/* Reads up to and including the closing bracket. */
static struct items read_items(struct reader *reader)
{
	struct items items = { pin_variables_new(scope(reader)), strings_new(), strings_new() };

	while (reader->token.kind != STARLARK_END && !take(reader, ")") && !take(reader, "]") &&
	       !take(reader, "}"))
		if (!take(reader, ","))
			read_item(reader, &items);
	return items;
}

/* The values of the first of these keys that the items have themselves, or NULL. */
static const GPtrArray *argument(const struct items *items, const char *const *keys)
{
	const GPtrArray *values = NULL;

	for (; *keys && !values; keys++)
		values = pin_variables_own(items->by_key, *keys);
	return values;
}

/* Macros fill in {version} and the like from their other arguments. */
static void add_urls(const struct reader *reader, struct pin_variables *variables,
		     const GPtrArray *values, const char *name, const char *key)
{
	for (guint i = 0; i < values->len; i++) {
		g_autoptr(GPtrArray) urls =
			pin_variables_expand(variables, values->pdata[i], PIN_SYNTAX_BRACES);

		for (guint k = 0; k < urls->len; k++)
			if (pin_url_stands_alone(urls->pdata[k]))
				pin_add_urls(reader->file, urls->pdata[k], name, key);
	}
}

/* git_repository(remote, commit), and macros that take `repository = "OWNER/NAME"`. */
static void add_repository(const struct reader *reader, const struct items *items, const char *name)
{
	const char *url = pin_values_only(
		argument(items, STRV("remote", "repository", "repo", "git", "git_url", "url")));
	const GPtrArray *refs = argument(items, STRV("commit", "revision", "rev", "tag", "branch"));

	if (!url || !refs || !strchr(url, '/') || pin_url_is_download(url) ||
	    (!pin_url_is_repository(url) && !argument(items, STRV("remote", "commit"))))
		return;
	bool is_address = strchr(url, ':') || argument(items, STRV("remote"));

	for (guint i = 0; i < refs->len && !pin_text_is_full(reader->file); i++)
		if (*(const char *)refs->pdata[i])
			pin_text_add(reader->file, name, is_address ? url : NULL, refs->pdata[i],
				     name);
}

static void add_pins(const struct reader *reader, const struct items *items)
{
	const GPtrArray *named = argument(items, STRV("name", "module_name"));
	/* In DEPS, the label is the path of the checkout. */
	g_autofree char *labelled = reader->label && !strchr(reader->label, '/')
					    ? pin_label_dependency(reader->label)
					    : NULL;
	const char *name = named ? pin_values_only(named) : labelled;

	add_repository(reader, items, name);
	for (guint i = 0; i < items->keys->len; i++) {
		const char *key = items->keys->pdata[i];
		const GPtrArray *values = argument(items, STRV(key));
		bool is_own = str_equal(key, "url") || str_equal(key, "urls");

		if (values && !pin_has_word(key, STRV("doc", "help", "description")))
			add_urls(reader, items->by_key, values, is_own ? name : NULL,
				 is_own ? name : key);
	}
}

/* A list is worth its URLs, and so is a call such as mirror_urls(URL). */
static GPtrArray *read_brackets(struct reader *reader, const char *function)
{
	g_auto(Items) items = read_items(reader);
	const GPtrArray *first = argument(&items, STRV("0"));

	add_pins(reader, &items);
	if (str_equal(function, "Var") && pin_values_only(first))
		return pin_variables_get(reader->globals, pin_values_only(first));
	if (!function && items.positions == 1 && first && !items.urls->len)
		return strings_copy(first);
	return items.urls->len ? strings_copy(items.urls) : pin_values_of(PIN_UNKNOWN);
}

static GPtrArray *read_string(struct reader *reader)
{
	bool is_prose = reader->token.is_long;
	bool is_formatted = !is_prose && reader->token.is_formatted;
	g_autofree char *text = take_text(reader);

	return is_formatted ? pin_variables_expand(scope(reader), text, PIN_SYNTAX_BRACES)
			    : pin_values_of(is_prose ? PIN_UNKNOWN : text);
}

static GPtrArray *read_operand(struct reader *reader)
{
	if (reader->token.kind == STARLARK_STRING)
		return read_string(reader);
	if (take(reader, "(") || take(reader, "[") || take(reader, "{"))
		return read_brackets(reader, NULL);
	if (reader->token.kind == STARLARK_SIGN && strchr(")]},", *reader->token.text))
		return pin_values_of(PIN_UNKNOWN);
	g_autofree char *name = take_text(reader);

	return take_within_line(reader, "(") ? read_brackets(reader, name)
					     : pin_variables_get(scope(reader), name);
}

static GPtrArray *formatted(const GPtrArray *patterns, const struct items *items, bool is_percent)
{
	GPtrArray *values = strings_new();

	for (guint i = 0; i < patterns->len && values->len < MAX_LISTED_URLS; i++) {
		g_autoptr(GString) pattern = g_string_new(patterns->pdata[i]);

		if (is_percent)
			g_string_replace(pattern, "%s", "{}", 0);
		g_autoptr(GPtrArray) texts =
			pin_variables_expand(items->by_key, pattern->str, PIN_SYNTAX_BRACES);

		for (guint k = 0; k < texts->len; k++)
			strings_add_unique(values, texts->pdata[k]);
	}
	return values;
}

/* What follows the dot. */
static GPtrArray *read_member(struct reader *reader, const GPtrArray *object)
{
	g_autofree char *member = reader->token.kind == STARLARK_NAME ? take_text(reader) : NULL;

	if (!member || !take(reader, "("))
		return pin_values_of(PIN_UNKNOWN);
	if (!str_equal(member, "format"))
		return read_brackets(reader, member);
	g_auto(Items) items = read_items(reader);

	return formatted(object, &items, false);
}

static GPtrArray *either(const GPtrArray *left, const GPtrArray *right)
{
	GPtrArray *values = strings_copy(left);

	for (guint i = 0; i < right->len && values->len < MAX_LISTED_URLS; i++)
		strings_add_unique(values, right->pdata[i]);
	return values;
}

/* With a URL on the right, the sides are lists, or a mirror and the real address. */
static GPtrArray *sum(const struct reader *reader, const GPtrArray *left, const GPtrArray *right)
{
	if (!pin_variables_may_read(reader->globals, left))
		return pin_values_of(PIN_UNKNOWN);
	return has_url(right) ? either(left, right) : pin_values_join(left, right);
}

static GPtrArray *read_term(struct reader *reader)
{
	GPtrArray *values = read_operand(reader);

	for (;;) {
		g_autoptr(GPtrArray) before = values;

		if (take(reader, ".")) {
			values = read_member(reader, before);
		} else if (take_within_line(reader, "[")) {
			g_autoptr(GPtrArray) index = read_brackets(reader, NULL);

			values = pin_variables_get(reader->globals, pin_values_only(index) ?: "");
		} else if (reader->token.kind == STARLARK_STRING && reader->depth > 1) {
			g_autoptr(GPtrArray) more = read_string(reader);

			values = sum(reader, before, more);
		} else {
			return g_steal_pointer(&before);
		}
	}
}

/* What follows the `%`. */
static GPtrArray *read_percent(struct reader *reader, const GPtrArray *patterns)
{
	if (take(reader, "(")) {
		g_auto(Items) tuple = read_items(reader);

		return formatted(patterns, &tuple, true);
	}
	g_autoptr(GPtrArray) value = read_term(reader);
	g_auto(Items) one = { pin_variables_new(scope(reader)), strings_new(), strings_new() };

	pin_variables_set(one.by_key, "0", value, false);
	return formatted(patterns, &one, true);
}

static GPtrArray *read_product(struct reader *reader)
{
	g_autoptr(GPtrArray) values = read_term(reader);

	return take(reader, "%") ? read_percent(reader, values) : g_steal_pointer(&values);
}

static GPtrArray *read_sum(struct reader *reader)
{
	GPtrArray *values = read_product(reader);

	while (take(reader, "+")) {
		g_autoptr(GPtrArray) left = values;
		g_autoptr(GPtrArray) right = read_product(reader);

		values = sum(reader, left, right);
	}
	return values;
}

static GPtrArray *read_choice(struct reader *reader)
{
	g_autoptr(GPtrArray) values = read_sum(reader);

	if (take_within_line(reader, "if")) {
		while (reader->token.kind != STARLARK_END && !starlark_is(&reader->token, "else") &&
		       !(reader->token.kind == STARLARK_SIGN &&
			 strchr(")]},", *reader->token.text)))
			g_ptr_array_unref(read_sum(reader));
	}
	if (!take_within_line(reader, "else") && !take(reader, "or"))
		return g_steal_pointer(&values);
	g_autoptr(GPtrArray) others = read_expression(reader);

	return either(values, others);
}

/* Takes at least one token, unless it is at a comma or a closing bracket. */
static GPtrArray *read_expression(struct reader *reader)
{
	if (reader->depth >= MAX_DEPTH) {
		advance(reader);
		return pin_values_of(PIN_UNKNOWN);
	}
	reader->depth++;
	GPtrArray *values = read_choice(reader);

	reader->depth--;
	return values;
}

/* What follows `def`. The parameters hide the globals of their names. */
static void open_function(struct reader *reader)
{
	g_autoptr(GPtrArray) unknown = pin_values_of(PIN_UNKNOWN);

	g_clear_pointer(&reader->locals, pin_variables_free);
	reader->locals = pin_variables_new(reader->globals);
	while (reader->token.kind != STARLARK_END && !take(reader, ":")) {
		bool is_default = take(reader, "=");

		if (is_default) {
			g_ptr_array_unref(read_expression(reader));
			continue;
		}
		g_autofree char *name = take_text(reader);

		pin_variables_set(reader->locals, name, unknown, false);
	}
}

static void follow_blocks(struct reader *reader)
{
	int indent = reader->token.indent;

	if (indent == 0)
		g_clear_pointer(&reader->locals, pin_variables_free);
	if (indent >= 0 && indent <= reader->condition_indent)
		reader->condition_indent = -1;
	for (const char *const *word = STRV("if", "elif", "else", "try", "except"); *word; word++)
		if (take(reader, *word) && reader->condition_indent < 0)
			reader->condition_indent = MAX(indent, 0);
}

static void read_statement(struct reader *reader)
{
	follow_blocks(reader);
	if (take(reader, "def")) {
		open_function(reader);
		return;
	}
	if (reader->token.kind == STARLARK_SIGN && !strchr("([{", *reader->token.text)) {
		advance(reader);
		return;
	}
	g_autofree char *label = reader->token.kind == STARLARK_NAME ? take_key(reader) : NULL;
	g_autoptr(GPtrArray) values = read_labelled(reader, label);

	if (has_url(values))
		add_urls(reader, scope(reader), values, NULL, label);
	if (!label)
		return;
	pin_variables_set(scope(reader), label, values, reader->condition_indent >= 0);
	pin_labels_note(reader->labels, label, values);
}

void pin_read_starlark(const struct pin_text *file)
{
	g_autoptr(PinVariables) globals = pin_variables_new(NULL);
	g_autoptr(PinLabels) labels = pin_labels_new(file);
	struct reader reader = { file, starlark_first(file->text), globals, NULL, labels, -1 };

	while (reader.token.kind != STARLARK_END && !pin_text_is_full(file))
		read_statement(&reader);
	g_clear_pointer(&reader.locals, pin_variables_free);
	pin_labels_add_pins(labels);
}
