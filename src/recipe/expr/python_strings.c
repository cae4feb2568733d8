#include "base/str.h"
#include "recipe/expr/builtins.h"
#include "recipe/expr/python.h"

static const char *self(const struct expr_call *call)
{
	return json_string_value(call->args[0]);
}

static bool is_cased(gunichar c)
{
	return g_unichar_islower(c) || g_unichar_isupper(c) || g_unichar_istitle(c);
}

/* title, capitalize and swapcase */
static json_t *method_recase(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	GString *text = g_string_new(NULL);
	bool in_word = false;

	for (const char *at = self(call); *at; at = g_utf8_next_char(at)) {
		gunichar c = g_utf8_get_char(at);
		bool lower = *call->name == 's' ? g_unichar_isupper(c) : in_word;

		g_string_append_unichar(text, lower ? g_unichar_tolower(c) : g_unichar_toupper(c));
		in_word = *call->name == 'c' || is_cased(c);
	}
	return value_take_string(text);
}

/* rsplit is split on the text backwards. */
static json_t *split_backwards(const struct expr_call *call, GError **error)
{
	const char *separator = json_string_value(call->args[1]);
	g_autoptr(json_t) text = value_take(g_utf8_strreverse(self(call), -1));
	g_autoptr(json_t) backwards =
		separator ? value_take(g_utf8_strreverse(separator, -1)) : NULL;
	g_autoptr(json_t) parts = expr_split(
		&(struct expr_call){ .args = { text, backwards, call->args[2] } }, error);
	json_t *part;
	size_t i;

	json_array_foreach(parts, i, part)
		json_array_set_new(parts, i,
				   value_take(g_utf8_strreverse(json_string_value(part), -1)));
	return parts ? expr_reverse(&(struct expr_call){ .args = { parts } }, error) : NULL;
}

static json_t *method_split(const struct expr_call *call, GError **error)
{
	const char *separator = python_text_argument(call, 1, NULL);

	python_integer_argument(call, 2, -1);
	if (*error)
		return NULL;
	if (separator && !*separator)
		return or_null(fail(error, ERR_INVALID, "the separator is empty"));
	return *call->name == 'r' ? split_backwards(call, error) : expr_split(call, error);
}

static json_t *method_splitlines(const struct expr_call *call, GError **error)
{
	g_autoptr(json_t) lines = json_array();

	for (const char *at = self(call); *at;) {
		size_t length = strcspn(at, "\n\r\v\f");
		size_t ending = strncmp(at + length, "\r\n", 2) == 0 ? 2 : at[length] != '\0';

		json_array_append_new(
			lines,
			json_stringn(at, length + (value_is_true(call->args[1]) ? ending : 0)));
		if (!value_check_size((double)json_array_size(lines) * VALUE_OVERHEAD_BYTES, error))
			return NULL;
		at += length + ending;
	}
	return g_steal_pointer(&lines);
}

static json_t *method_join(const struct expr_call *call, GError **error)
{
	g_autoptr(json_t) items = python_items(call->evaluator, call->args[1]);

	for (size_t i = 0; i < json_array_size(items); i++)
		if (!json_is_string(json_array_get(items, i)))
			return python_refuse(call->evaluator, "strings to join",
					     json_array_get(items, i));
	return items ? value_join(items, self(call), error) : NULL;
}

static json_t *method_replace(const struct expr_call *call, GError **error)
{
	python_text_argument(call, 1, "");
	python_text_argument(call, 2, "");
	python_integer_argument(call, 3, -1);
	/* It cuts the text into pieces first, which takes longer than its result shows. */
	if (*error || !evaluator_spend(call->evaluator, json_string_length(call->args[0]) * 16))
		return NULL;
	return expr_replace(call, error);
}

/* The part between the arguments `start` and `end`, and how many characters are before it. */
static char *bounded(const struct expr_call *call, json_int_t *skipped)
{
	json_int_t length = g_utf8_strlen(self(call), -1);
	json_int_t start = python_integer_argument(call, 2, 0),
		   end = python_integer_argument(call, 3, length);

	*skipped = CLAMP(start < 0 ? start + length : start, 0, length);
	return g_utf8_substring(self(call), *skipped,
				CLAMP(end < 0 ? end + length : end, *skipped, length));
}

static json_t *method_affix(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	json_int_t skipped;
	g_autofree char *text = bounded(call, &skipped);
	g_autoptr(json_t) affixes = json_is_array(call->args[1]) ? json_incref(call->args[1])
								 : json_pack("[O]", call->args[1]);
	size_t length = strlen(text), i;
	json_t *affix;

	json_array_foreach(affixes, i, affix) {
		size_t size = json_string_length(affix);

		if (!json_is_string(affix))
			return python_refuse(call->evaluator, "a string", affix);
		if (size <= length && memcmp(text + (*call->name == 's' ? 0 : length - size),
					     json_string_value(affix), size) == 0)
			return json_true();
	}
	return json_false();
}

static json_t *method_remove(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	const char *text = self(call), *affix = python_text_argument(call, 1, "");

	if (str_equal(call->name, "removeprefix"))
		return json_string(text + (g_str_has_prefix(text, affix) ? strlen(affix) : 0));
	return json_stringn(text,
			    strlen(text) - (g_str_has_suffix(text, affix) ? strlen(affix) : 0));
}

/* The last place is found in the reversed text, since g_strrstr takes quadratic time. */
static const char *search(const char *text, const char *wanted, bool last)
{
	if (!last)
		return strstr(text, wanted);
	g_autofree char *haystack = g_utf8_strreverse(text, -1);
	g_autofree char *needle = g_utf8_strreverse(wanted, -1);
	const char *found = strstr(haystack, needle);

	return found ? text + strlen(found) - strlen(needle) : NULL;
}

/* find, rfind, index and rindex */
static json_t *method_find(const struct expr_call *call, GError **error)
{
	json_int_t skipped;
	g_autofree char *text = bounded(call, &skipped);
	const char *wanted = python_text_argument(call, 1, "");
	const char *found = search(text, wanted, *call->name == 'r');

	if (!found && !*error && strstr(call->name, "index"))
		return or_null(fail(error, ERR_INVALID, "'%.80s' is not in the string", wanted));
	return json_integer(found ? skipped + g_utf8_pointer_to_offset(text, found) : -1);
}

static json_t *method_count(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	json_int_t skipped, count = 0;
	g_autofree char *text = bounded(call, &skipped);
	const char *wanted = python_text_argument(call, 1, "");

	if (!*wanted)
		return json_integer(g_utf8_strlen(text, -1) + 1);
	for (const char *at = text; (at = strstr(at, wanted)); at += strlen(wanted))
		count++;
	return json_integer(count);
}

static json_t *method_partition(const struct expr_call *call, GError **error)
{
	const char *text = self(call), *separator = python_text_argument(call, 1, "");
	bool last = *call->name == 'r';
	const char *found = search(text, separator, last);

	if (!*separator)
		return *error ? NULL : or_null(fail(error, ERR_INVALID, "the separator is empty"));
	return python_tuple(call->evaluator,
			    found ? json_pack("[s%ss]", text, (size_t)(found - text), separator,
					      found + strlen(separator))
				  : json_pack("[sss]", last ? "" : text, "", last ? text : ""));
}

/* ljust, rjust, center and zfill */
static json_t *method_pad(const struct expr_call *call, GError **error)
{
	g_autoptr(GString) text = g_string_new(self(call));
	json_int_t width = python_integer_argument(call, 1, 0),
		   length = g_utf8_strlen(text->str, -1);
	const char *fill = python_text_argument(call, 2, *call->name == 'z' ? "0" : " ");
	char align = "<>^="[strcspn("lrcz", (char[]){ *call->name, 0 })];

	if (*error)
		return NULL;
	if (g_utf8_strlen(fill, -1) != 1)
		return or_null(fail(error, ERR_INVALID, "the fill must be one character"));
	/* Python puts the odd character on the left if the width is odd. */
	if (align == '^' && width > length && width % 2 && length % 2 == 0)
		g_string_prepend(text, fill);
	return python_pad(text, width, align, fill, error) ? json_string(text->str) : NULL;
}

static bool is_in_class(const char *name, gunichar c)
{
	if (str_equal(name, "isalpha"))
		return g_unichar_isalpha(c);
	if (str_equal(name, "isalnum"))
		return g_unichar_isalnum(c);
	if (str_equal(name, "isidentifier"))
		return g_unichar_isalnum(c) || c == '_';
	if (str_equal(name, "isascii"))
		return c < 0x80;
	return str_equal(name, "isspace") ? g_unichar_isspace(c) : g_unichar_isdigit(c);
}

static json_t *method_class(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	const char *at = self(call);

	if (!*at || (str_equal(call->name, "isidentifier") && g_ascii_isdigit(*at)))
		return json_boolean(str_equal(call->name, "isascii"));
	while (*at && is_in_class(call->name, g_utf8_get_char(at)))
		at = g_utf8_next_char(at);
	return json_boolean(!*at);
}

/* islower, isupper and istitle */
static json_t *method_is_case(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	bool any = false, in_word = false;

	for (const char *at = self(call); *at; at = g_utf8_next_char(at)) {
		gunichar c = g_utf8_get_char(at);
		bool lower = call->name[2] == 't' ? in_word : call->name[2] == 'l';

		in_word = is_cased(c);
		any |= in_word;
		if (in_word && (bool)g_unichar_islower(c) != lower)
			return json_false();
	}
	return json_boolean(any);
}

const struct expr_callable python_string_methods[] = {
	{ "capitalize", method_recase, 1, { "self" } },
	{ "center", method_pad, 2, { "self", "width", "fillchar" } },
	{ "count", method_count, 2, { "self", "sub", "start", "end" } },
	{ "endswith", method_affix, 2, { "self", "suffix", "start", "end" } },
	{ "find", method_find, 2, { "self", "sub", "start", "end" } },
	{ "format", python_format, 1, { "self" }, .variadic = true },
	{ "index", method_find, 2, { "self", "sub", "start", "end" } },
	{ "isalnum", method_class, 1, { "self" } },
	{ "isalpha", method_class, 1, { "self" } },
	{ "isascii", method_class, 1, { "self" } },
	{ "isdecimal", method_class, 1, { "self" } },
	{ "isdigit", method_class, 1, { "self" } },
	{ "isidentifier", method_class, 1, { "self" } },
	{ "islower", method_is_case, 1, { "self" } },
	{ "isnumeric", method_class, 1, { "self" } },
	{ "isspace", method_class, 1, { "self" } },
	{ "istitle", method_is_case, 1, { "self" } },
	{ "isupper", method_is_case, 1, { "self" } },
	{ "join", method_join, 2, { "self", "iterable" } },
	{ "ljust", method_pad, 2, { "self", "width", "fillchar" } },
	{ "lower", expr_case, 1, { "self" } },
	{ "lstrip", expr_strip, 1, { "self", "chars" } },
	{ "partition", method_partition, 2, { "self", "sep" } },
	{ "removeprefix", method_remove, 2, { "self", "prefix" } },
	{ "removesuffix", method_remove, 2, { "self", "suffix" } },
	{ "replace", method_replace, 3, { "self", "old", "new", "count" } },
	{ "rfind", method_find, 2, { "self", "sub", "start", "end" } },
	{ "rindex", method_find, 2, { "self", "sub", "start", "end" } },
	{ "rjust", method_pad, 2, { "self", "width", "fillchar" } },
	{ "rpartition", method_partition, 2, { "self", "sep" } },
	{ "rsplit", method_split, 1, { "self", "sep", "maxsplit" } },
	{ "rstrip", expr_strip, 1, { "self", "chars" } },
	{ "split", method_split, 1, { "self", "sep", "maxsplit" } },
	{ "splitlines", method_splitlines, 1, { "self", "keepends" } },
	{ "startswith", method_affix, 2, { "self", "prefix", "start", "end" } },
	{ "strip", expr_strip, 1, { "self", "chars" } },
	{ "swapcase", method_recase, 1, { "self" } },
	{ "title", method_recase, 1, { "self" } },
	{ "upper", expr_case, 1, { "self" } },
	{ "zfill", method_pad, 2, { "self", "width" } },
	{ 0 },
};
