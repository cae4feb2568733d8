#include <math.h>

#include "base/str.h"
#include "recipe/expr/builtins.h"
#include "recipe/expr/value.h"

#define SPACES " \t\n\r\f\v"

static bool is_given(const json_t *argument)
{
	return argument && !json_is_null(argument);
}

json_t *expr_case(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	g_autofree char *text = value_text(call->args[0]);

	return value_take(str_equal(call->name, "lower") ? g_utf8_strdown(text, -1)
							 : g_utf8_strup(text, -1));
}

/* At most `limit` cuts. An empty separator cuts around every character. */
static json_t *split_at(const char *text, const char *separator, json_int_t limit, GError **error)
{
	g_autoptr(json_t) parts = json_array();
	const char *from = text, *cut;

	for (; limit && from && (cut = strstr(from, separator)); limit--) {
		json_array_append_new(parts, json_stringn(text, cut - text));
		if (!value_check_size((double)json_array_size(parts) * VALUE_OVERHEAD_BYTES, error))
			return NULL;
		from = text = cut + strlen(separator);
		if (!*separator)
			from = *text ? g_utf8_next_char(text) : NULL;
	}
	json_array_append_new(parts, json_string(text));
	return g_steal_pointer(&parts);
}

static json_t *split_words(const char *text, json_int_t limit, GError **error)
{
	g_autoptr(json_t) parts = json_array();

	while (*(text += strspn(text, SPACES))) {
		size_t length = limit-- ? strcspn(text, SPACES) : strlen(text);

		json_array_append_new(parts, json_stringn(text, length));
		if (!value_check_size((double)json_array_size(parts) * VALUE_OVERHEAD_BYTES, error))
			return NULL;
		text += length;
	}
	return g_steal_pointer(&parts);
}

static json_int_t cut_limit(const json_t *argument)
{
	return json_is_integer(argument) ? MAX(json_integer_value(argument), -1) : -1;
}

json_t *expr_split(const struct expr_call *call, GError **error)
{
	g_autofree char *text = value_text(call->args[0]);

	if (!is_given(call->args[1]))
		return split_words(text, cut_limit(call->args[2]), error);
	g_autofree char *separator = value_text(call->args[1]);

	return split_at(text, separator, cut_limit(call->args[2]), error);
}

json_t *expr_replace(const struct expr_call *call, GError **error)
{
	g_autofree char *text = value_text(call->args[0]);
	g_autofree char *old = value_text(call->args[1]);
	g_autofree char *new = value_text(call->args[2]);
	g_autoptr(json_t) parts = split_at(text, old, cut_limit(call->args[3]), error);

	return parts ? value_join(parts, new, error) : NULL;
}

static gpointer character_key(const char *at)
{
	return GUINT_TO_POINTER(g_utf8_get_char(at));
}

json_t *expr_strip(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	g_autofree char *text = value_text(call->args[0]);
	g_autofree char *characters =
		is_given(call->args[1]) ? value_text(call->args[1]) : g_strdup(SPACES);
	g_autoptr(GHashTable) set = g_hash_table_new(NULL, NULL);
	const char *start = text, *end = text + strlen(text);

	for (const char *c = characters; *c; c = g_utf8_next_char(c))
		g_hash_table_add(set, character_key(c));
	while (!str_equal(call->name, "rstrip") && start < end &&
	       g_hash_table_contains(set, character_key(start)))
		start = g_utf8_next_char(start);
	while (!str_equal(call->name, "lstrip") && start < end &&
	       g_hash_table_contains(set, character_key(g_utf8_prev_char(end))))
		end = g_utf8_prev_char(end);
	return json_stringn(start, end - start);
}

static json_t *filter_buildstring(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	g_autofree char *text = value_text(call->args[0]);

	text[strcspn(text, SPACES)] = '\0';
	g_auto(GStrv) parts = g_strsplit(text, ".", 3);

	return value_take(parts[0] ? g_strconcat(parts[0], parts[1], NULL) : g_strdup(""));
}

static json_t *filter_int(const struct expr_call *call, GError **error)
{
	const json_t *value = call->args[0];
	g_autofree char *text = value_text(value);
	gint64 integer;
	char *end;

	if (json_is_boolean(value) || json_is_null(value))
		return json_integer(value_integer(value));
	if (g_ascii_string_to_signed(text, 10, G_MININT64, G_MAXINT64, &integer, NULL))
		return json_integer(integer);
	double real = g_ascii_strtod(text, &end);

	if (end == text || *end || !(fabs(real) < 0x1p63))
		return or_null(fail(error, ERR_INVALID, "'%.80s' is not a number", text));
	return json_integer((json_int_t)real);
}

json_t *expr_abs(const struct expr_call *call, GError **error)
{
	g_autoptr(json_t) zero = json_integer(0);

	if (!json_is_number(call->args[0]))
		return or_null(fail(error, ERR_INVALID, "expected a number, not %s",
				    value_type(call->args[0])));
	return operator_apply(value_real(call->args[0]) < 0 ? "-" : "+", zero, call->args[0],
			      error);
}

static json_t *filter_bool(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	return json_boolean(value_is_true(call->args[0]));
}

json_t *expr_default(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	if (call->args[0] && (value_is_true(call->args[0]) || !value_is_true(call->args[2])))
		return json_incref(call->args[0]);
	return call->given[1] ? json_incref(call->args[1]) : json_string("");
}

static json_t *filter_list(const struct expr_call *call, GError **error)
{
	return value_items(call->args[0], error);
}

static json_t *filter_length(const struct expr_call *call, GError **error)
{
	g_autoptr(json_t) items = value_items(call->args[0], error);

	return items ? json_integer((json_int_t)json_array_size(items)) : NULL;
}

static json_t *filter_join(const struct expr_call *call, GError **error)
{
	g_autoptr(json_t) items = value_items(call->args[0], error);
	g_autofree char *separator = call->args[1] ? value_text(call->args[1]) : g_strdup("");

	return items ? value_join(items, separator, error) : NULL;
}

/* first, last, min and max. An empty list has none, which is undefined and no error. */
static json_t *filter_pick(const struct expr_call *call, GError **error)
{
	g_autoptr(json_t) items = value_items(call->args[0], error);
	json_t *best = json_array_get(items, 0), *item;
	size_t i;

	json_array_foreach(items, i, item) {
		if (str_equal(call->name, "last") ||
		    (str_equal(call->name, "min") && value_compare(item, best) < 0) ||
		    (str_equal(call->name, "max") && value_compare(item, best) > 0))
			best = item;
	}
	return json_incref(best);
}

json_t *expr_reverse(const struct expr_call *call, GError **error)
{
	g_autoptr(json_t) step = json_integer(-1);

	return operator_slice(call->args[0], NULL, NULL, step, error);
}

struct ordering {
	bool reversed, case_sensitive;
};

static int compare_items(gconstpointer left, gconstpointer right, gpointer data)
{
	const json_t *a = *(json_t *const *)left, *b = *(json_t *const *)right;
	const struct ordering *ordering = data;
	int order = json_is_string(a) && json_is_string(b) && !ordering->case_sensitive
			    ? g_ascii_strcasecmp(json_string_value(a), json_string_value(b))
			    : value_compare(a, b);

	return ordering->reversed ? -order : order;
}

static json_t *filter_sort(const struct expr_call *call, GError **error)
{
	struct ordering ordering = { value_is_true(call->args[1]), value_is_true(call->args[2]) };
	g_autoptr(json_t) items = value_items(call->args[0], error);
	g_autoptr(GPtrArray) order = g_ptr_array_new();

	if (!items)
		return NULL;
	json_t *sorted = json_array();

	for (size_t i = 0; i < json_array_size(items); i++)
		g_ptr_array_add(order, json_array_get(items, i));
	g_ptr_array_sort_with_data(order, compare_items, &ordering);
	for (guint i = 0; i < order->len; i++)
		json_array_append(sorted, order->pdata[i]);
	return sorted;
}

static json_t *filter_unique(const struct expr_call *call, GError **error)
{
	g_autoptr(json_t) items = value_items(call->args[0], error);
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	json_t *kept = items ? json_array() : NULL, *item;
	size_t i;

	json_array_foreach(items, i, item) {
		g_autofree char *text = json_compact(item);

		if (g_hash_table_add(seen, value_is_true(call->args[1])
						   ? g_strdup(text)
						   : g_ascii_strdown(text, -1)))
			json_array_append(kept, item);
	}
	return kept;
}

/* CEP 39 gives it a start and a stop, unlike Jinja. */
static json_t *filter_slice(const struct expr_call *call, GError **error)
{
	return operator_slice(call->args[0], call->args[1], call->args[2], NULL, error);
}

json_t *expr_batch(const struct expr_call *call, GError **error)
{
	json_int_t size = json_integer_value(call->args[1]);

	if (size < 1)
		return or_null(fail(error, ERR_INVALID, "a batch holds 1 item or more"));
	if (!value_check_size((double)size * VALUE_OVERHEAD_BYTES, error))
		return NULL;
	g_autoptr(json_t) items = value_items(call->args[0], error);
	json_t *batches = items ? json_array() : NULL, *batch = NULL;

	for (size_t i = 0; i < json_array_size(items) || (call->args[2] && i % size); i++) {
		if (i % size == 0)
			json_array_append_new(batches, batch = json_array());
		json_array_append(batch, i < json_array_size(items) ? json_array_get(items, i)
								    : call->args[2]);
	}
	return batches;
}

const struct expr_callable expr_filters[] = {
	{ "abs", expr_abs, 1, { "value" } },
	{ "batch", expr_batch, 2, { "value", "count", "fill_with" } },
	{ "bool", filter_bool, 1, { "value" } },
	{ "default",
	  expr_default,
	  1,
	  { "value", "default_value", "boolean" },
	  EXPR_FIRST | EXPR_SECOND },
	{ "first", filter_pick, 1, { "value" } },
	{ "int", filter_int, 1, { "value" } },
	{ "join", filter_join, 1, { "value", "separator" } },
	{ "last", filter_pick, 1, { "value" } },
	{ "length", filter_length, 1, { "value" } },
	{ "list", filter_list, 1, { "value" } },
	{ "lower", expr_case, 1, { "value" } },
	{ "max", filter_pick, 1, { "value" } },
	{ "min", filter_pick, 1, { "value" } },
	{ "replace", expr_replace, 3, { "value", "old", "new", "count" } },
	{ "reverse", expr_reverse, 1, { "value" } },
	{ "slice", filter_slice, 2, { "value", "start", "stop" } },
	{ "sort", filter_sort, 1, { "value", "reverse", "case_sensitive" } },
	{ "split", expr_split, 1, { "value", "separator", "maxsplit" } },
	{ "trim", expr_strip, 1, { "value", "chars" } },
	{ "unique", filter_unique, 1, { "value", "case_sensitive" } },
	{ "upper", expr_case, 1, { "value" } },
	{ "version_to_buildstring", filter_buildstring, 1, { "value" } },
	{ 0 },
};
