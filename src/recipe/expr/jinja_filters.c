#include <math.h>

#include "base/str.h"
#include "recipe/expr/builtins.h"
#include "recipe/expr/calls.h"
#include "recipe/expr/jinja_sequences.h"
#include "recipe/expr/python.h"

static json_t *filter_method(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	return call_text_method(call, str_equal(call->name, "trim") ? "strip" : call->name);
}

/* int and float. What is no number gives the default. */
static json_t *filter_number(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	bool whole = *call->name == 'i';
	g_autoptr(json_t) real = python_float(call->args[0]);
	json_t *number =
		whole ? python_int(call->args[0], python_integer_argument(call, 2, 10)) : NULL;

	if (!number && real)
		number = whole ? python_int(real, 10) : json_incref(real);
	if (number || call->args[1])
		return number ? number : json_incref(call->args[1]);
	return whole ? json_integer(0) : json_real(0);
}

static json_t *filter_format(const struct expr_call *call, GError **error)
{
	g_autofree char *format = python_str(call->evaluator, call->args[0]);
	const json_t *values = json_object_size(call->keywords)
				       ? call->keywords
				       : python_tuple(call->evaluator, call->rest);

	return *error ? NULL : python_percent(call->evaluator, format, values);
}

static json_t *filter_center(const struct expr_call *call, GError **error)
{
	g_autoptr(json_t) width = json_integer(python_integer_argument(call, 1, 80));
	struct expr_call padding = { .args = { call->args[0], width },
				     .evaluator = call->evaluator };

	return *error ? NULL : call_text_method(&padding, "center");
}

/* A half goes to the even neighbour, which for decimals printf finds exactly. */
static double round_half_even(double number, json_int_t precision)
{
	char format[16], digits[512];

	if (precision < 0)
		return nearbyint(number / pow(10, (double)-precision)) *
		       pow(10, (double)-precision);
	g_snprintf(format, sizeof(format), "%%.%df", (int)precision);
	return g_ascii_strtod(g_ascii_formatd(digits, sizeof(digits), format, number), NULL);
}

static json_t *filter_round(const struct expr_call *call, GError **error)
{
	json_int_t wanted = python_integer_argument(call, 1, 0), precision = CLAMP(wanted, -99, 99);
	const char *method = python_text_argument(call, 2, "common");
	double number = value_real(call->args[0]), scale = pow(10, (double)precision);

	if (*error || !value_is_numeric(call->args[0]))
		return python_refuse(call->evaluator, "a number", call->args[0]);
	if (str_equal(method, "ceil") || str_equal(method, "floor"))
		return json_real((*method == 'c' ? ceil : floor)(number * scale) / scale + 0.0);
	if (!str_equal(method, "common"))
		return or_null(fail(error, ERR_INVALID, "the method is common, ceil or floor"));
	g_autoptr(json_t) rounded = json_real(round_half_even(number, precision));

	if (json_is_real(call->args[0]))
		return g_steal_pointer(&rounded);
	return python_int(precision < 0 ? rounded : call->args[0], 10);
}

static json_t *filter_indent(const struct expr_call *call, GError **error)
{
	const char *text = python_text_argument(call, 0, "");
	g_autoptr(GString) margin = g_string_new(json_string_value(call->args[1]));
	g_autoptr(GString) result = g_string_new(NULL);
	json_int_t width = json_is_string(call->args[1]) ? 0 : python_integer_argument(call, 1, 4);

	if (*error || !python_pad(margin, width, '<', " ", error))
		return NULL;
	for (const char *line = text, *end = NULL; !end || *end; line = end + 1) {
		end = strchrnul(line, '\n');
		if (line == text ? value_is_true(call->args[2])
				 : end > line || value_is_true(call->args[3]))
			g_string_append(result, margin->str);
		g_string_append_len(result, line, end - line + (*end != '\0'));
		if (!value_check_size((double)result->len, error))
			return NULL;
	}
	return json_text(result->str);
}

/* Unlike the method, it starts no word after a digit, a dot or an apostrophe. */
static json_t *filter_title(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	g_autofree char *text = python_str(call->evaluator, call->args[0]);
	GString *result = g_string_new(NULL);

	for (const char *at = text; *at; at = g_utf8_next_char(at)) {
		bool starts = at == text || g_ascii_isspace(at[-1]) || strchr("-({[<", at[-1]);

		g_string_append_unichar(result, (starts ? g_unichar_toupper
							: g_unichar_tolower)(g_utf8_get_char(at)));
	}
	return value_take_string(result);
}

static json_t *filter_truncate(const struct expr_call *call, GError **error)
{
	const char *text = python_text_argument(call, 0, "");
	const char *ending = python_text_argument(call, 3, "...");
	json_int_t length = python_integer_argument(call, 1, 255);
	json_int_t leeway = python_integer_argument(call, 4, 5);

	if (*error)
		return NULL;
	if (length < g_utf8_strlen(ending, -1) || leeway < 0)
		return or_null(
			fail(error, ERR_INVALID,
			     "the length must hold the ending, and the leeway be 0 or more"));
	if (g_utf8_strlen(text, -1) - length <= leeway)
		return json_string(text);
	const char *end = g_utf8_offset_to_pointer(text, length - g_utf8_strlen(ending, -1));
	const char *space = value_is_true(call->args[2]) ? NULL : memrchr(text, ' ', end - text);

	return json_sprintf("%.*s%s", (int)((space ?: end) - text), text, ending);
}

static json_t *filter_wordcount(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	g_autofree char *text = python_str(call->evaluator, call->args[0]);
	json_int_t count = 0;
	bool in_word = false;

	for (const char *at = text; *at; at = g_utf8_next_char(at)) {
		bool is_letter = *at == '_' || g_unichar_isalnum(g_utf8_get_char(at));

		count += is_letter && !in_word;
		in_word = is_letter;
	}
	return json_integer(count);
}

/* The text with the characters that HTML minds escaped, in JSON's way or in HTML's. */
static json_t *without_markup(const char *text, bool is_json)
{
	static const char special[] = "<>&'\"";
	static const char *const entities[] = { "&lt;", "&gt;", "&amp;", "&#39;", "&#34;" };
	GString *result = g_string_new(NULL);

	for (; *text; text++) {
		const char *found = strchr(special, *text);

		if (!found || (is_json && *text == '"'))
			g_string_append_c(result, *text);
		else if (is_json)
			g_string_append_printf(result, "\\u%04x", *text);
		else
			g_string_append(result, entities[found - special]);
	}
	return value_take_string(result);
}

static json_t *filter_escape(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	g_autofree char *text = python_str(call->evaluator, call->args[0]);

	return without_markup(text, false);
}

static json_t *filter_tojson(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	json_int_t indent = python_integer_argument(call, 1, 0);
	size_t layout = JSON_INDENT(CLAMP(indent, 0, JSON_MAX_INDENT)) | JSON_SORT_KEYS;
	g_autofree char *text =
		json_dumps(call->args[0],
			   layout | JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));

	return text ? without_markup(text, true) : NULL;
}

static json_t *filter_urlencode(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	g_autofree char *text = python_str(call->evaluator, call->args[0]);

	if (json_is_array(call->args[0]) || json_is_object(call->args[0]))
		return python_refuse(call->evaluator, "a string", call->args[0]);
	return value_take(g_uri_escape_string(text, "/", false));
}

static json_t *filter_items(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	return call->args[0] ? python_pairs(call->evaluator, call->args[0]) : json_array();
}

static json_t *filter_reverse(const struct expr_call *call, GError **error)
{
	g_autoptr(json_t) items = json_is_string(call->args[0])
					  ? json_incref(call->args[0])
					  : python_items(call->evaluator, call->args[0]);

	return items ? expr_reverse(&(struct expr_call){ .args = { items } }, error) : NULL;
}

static json_t *filter_map(const struct expr_call *call, GError **error)
{
	return jinja_map(call, jinja_filters, error);
}

#define DEFAULT_PARAMETERS { "value", "default_value", "boolean" }, EXPR_FIRST | EXPR_SECOND

const struct expr_callable jinja_filters[] = {
	{ "abs", expr_abs, 1, { "value" } },
	{ "batch", expr_batch, 2, { "value", "linecount", "fill_with" } },
	{ "capitalize", filter_method, 1, { "value" } },
	{ "center", filter_center, 1, { "value", "width" } },
	{ "count", python_length, 1, { "value" } },
	{ "d", expr_default, 1, DEFAULT_PARAMETERS },
	{ "default", expr_default, 1, DEFAULT_PARAMETERS },
	{ "dictsort", jinja_dictsort, 1, { "value", "case_sensitive", "by", "reverse" } },
	{ "e", filter_escape, 1, { "value" } },
	{ "escape", filter_escape, 1, { "value" } },
	{ "first", jinja_end, 1, { "value" } },
	{ "float", filter_number, 1, { "value", "default" } },
	{ "format", filter_format, 1, { "value" }, .variadic = true },
	{ "groupby", jinja_groupby, 2, { "value", "attribute", "default", "case_sensitive" } },
	{ "indent", filter_indent, 1, { "value", "width", "first", "blank" } },
	{ "int", filter_number, 1, { "value", "default", "base" } },
	{ "items", filter_items, 1, { "value" }, EXPR_FIRST },
	{ "join", jinja_join, 1, { "value", "d", "attribute" } },
	{ "last", jinja_end, 1, { "value" } },
	{ "length", python_length, 1, { "value" } },
	{ "list", python_list, 1, { "value" } },
	{ "lower", filter_method, 1, { "value" } },
	{ "map", filter_map, 1, { "value" }, .variadic = true },
	{ "max", jinja_extreme, 1, { "value", "case_sensitive", "attribute" } },
	{ "min", jinja_extreme, 1, { "value", "case_sensitive", "attribute" } },
	{ "reject", jinja_select, 1, { "value" }, .variadic = true },
	{ "rejectattr", jinja_select, 2, { "value", "attribute" }, .variadic = true },
	{ "replace", filter_method, 3, { "value", "old", "new", "count" } },
	{ "reverse", filter_reverse, 1, { "value" } },
	{ "round", filter_round, 1, { "value", "precision", "method" } },
	{ "safe", python_string, 1, { "value" } },
	{ "select", jinja_select, 1, { "value" }, .variadic = true },
	{ "selectattr", jinja_select, 2, { "value", "attribute" }, .variadic = true },
	{ "slice", jinja_slice, 2, { "value", "slices", "fill_with" } },
	{ "sort", jinja_sort, 1, { "value", "reverse", "case_sensitive", "attribute" } },
	{ "string", python_string, 1, { "value" } },
	{ "sum", jinja_sum, 1, { "value", "attribute", "start" } },
	{ "title", filter_title, 1, { "value" } },
	{ "tojson", filter_tojson, 1, { "value", "indent" } },
	{ "trim", filter_method, 1, { "value", "chars" } },
	{ "truncate", filter_truncate, 1, { "value", "length", "killwords", "end", "leeway" } },
	{ "unique", jinja_unique, 1, { "value", "case_sensitive", "attribute" } },
	{ "upper", filter_method, 1, { "value" } },
	{ "urlencode", filter_urlencode, 1, { "value" } },
	{ "wordcount", filter_wordcount, 1, { "value" } },
	{ 0 },
};
