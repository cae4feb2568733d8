#include "recipe/expr/value.h"

#include "base/str.h"
#include "recipe/expr/expr.h"

bool value_is_numeric(const json_t *value)
{
	return json_is_number(value) || json_is_boolean(value);
}

double value_real(const json_t *value)
{
	return json_is_true(value) ? 1 : json_number_value(value);
}

json_int_t value_integer(const json_t *value)
{
	return json_is_true(value) ? 1 : json_integer_value(value);
}

bool value_is_true(const json_t *value)
{
	return value_real(value) != 0 || json_string_length(value) || json_array_size(value) ||
	       json_object_size(value);
}

const char *value_type(const json_t *value)
{
	static const char *const names[] = {
		[JSON_OBJECT] = "a map",     [JSON_ARRAY] = "a list",  [JSON_STRING] = "a string",
		[JSON_INTEGER] = "a number", [JSON_REAL] = "a number", [JSON_TRUE] = "a boolean",
		[JSON_FALSE] = "a boolean",  [JSON_NULL] = "none",
	};

	return names[json_typeof(value)];
}

/* The fewest decimals that read back as the same number. */
static char *real_text(double number)
{
	char text[512];

	for (int decimals = 1; decimals <= 20; decimals++) {
		char format[8];

		g_snprintf(format, sizeof(format), "%%.%df", decimals);
		if (g_ascii_strtod(g_ascii_formatd(text, sizeof(text), format, number), NULL) ==
		    number)
			break;
	}
	return g_strdup(text);
}

static char *item_text(const json_t *value)
{
	return json_is_string(value) ? json_compact(value) : value_text(value);
}

static char *container_text(const json_t *value)
{
	g_autoptr(GPtrArray) keys = json_sorted_keys(value);
	g_autoptr(GPtrArray) parts = strings_new();

	for (size_t i = 0; i < json_array_size(value); i++)
		g_ptr_array_add(parts, item_text(json_array_get(value, i)));
	for (guint i = 0; i < keys->len; i++) {
		g_autofree char *item = item_text(json_object_get(value, keys->pdata[i]));

		strings_addf(parts, "\"%s\": %s", (char *)keys->pdata[i], item);
	}
	g_autofree char *joined = strings_join(parts, ", ");

	return g_strdup_printf(json_is_array(value) ? "[%s]" : "{%s}", joined);
}

char *value_text(const json_t *value)
{
	if (json_is_string(value))
		return g_strdup(json_string_value(value));
	if (json_is_null(value))
		return g_strdup("none");
	if (json_is_real(value))
		return real_text(json_real_value(value));
	return value_is_numeric(value) ? json_compact(value) : container_text(value);
}

json_t *value_take(char *text)
{
	g_autofree char *owned = text;

	return json_text(owned);
}

json_t *value_take_string(GString *text)
{
	return value_take(g_string_free(text, false));
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int rank(const json_t *value)
{
	if (json_is_null(value))
		return 0;
	if (value_is_numeric(value))
		return 1;
	if (json_is_string(value))
		return 2;
	return json_is_array(value) ? 3 : 4;
}

static int compare_lists(const json_t *a, const json_t *b)
{
	for (size_t i = 0; i < MIN(json_array_size(a), json_array_size(b)); i++) {
		int order = value_compare(json_array_get(a, i), json_array_get(b, i));

		if (order)
			return order;
	}
	return ORDER(json_array_size(a), json_array_size(b));
}

int value_compare(const json_t *a, const json_t *b)
{
	if (rank(a) != rank(b))
		return ORDER(rank(a), rank(b));
	if (json_is_real(a) || json_is_real(b))
		return ORDER(value_real(a), value_real(b));
	if (value_is_numeric(a))
		return ORDER(value_integer(a), value_integer(b));
	if (json_is_array(a))
		return compare_lists(a, b);
	g_autofree char *left = value_text(a);
	g_autofree char *right = value_text(b);

	return strcmp(left, right);
}

bool value_check_size(double bytes, GError **error)
{
	return bytes <= EXPR_MAX_VALUE_BYTES ||
	       fail(error, ERR_INVALID, "the value is larger than the limit of %d MiB",
		    EXPR_MAX_VALUE_BYTES >> 20);
}

json_t *value_items(const json_t *value, GError **error)
{
	if (json_is_array(value))
		return json_copy((json_t *)value);
	if (json_is_object(value)) {
		g_autoptr(GPtrArray) keys = json_sorted_keys(value);

		return json_from_strings(keys);
	}
	if (!json_is_string(value))
		return or_null(fail(error, ERR_INVALID, "expected a list or a string, not %s",
				    value_type(value)));
	if (!value_check_size((double)json_string_length(value) * VALUE_OVERHEAD_BYTES, error))
		return NULL;
	json_t *items = json_array();

	for (const char *c = json_string_value(value); *c; c = g_utf8_next_char(c))
		json_array_append_new(items, json_stringn(c, g_utf8_next_char(c) - c));
	return items;
}

json_t *value_join(const json_t *items, const char *separator, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (size_t i = 0; i < json_array_size(items); i++) {
		g_autofree char *item = value_text(json_array_get(items, i));

		g_string_append(g_string_append(text, i ? separator : ""), item);
		if (!value_check_size(text->len, error))
			return NULL;
	}
	return json_string(text->str);
}

size_t value_weight_within(const json_t *value, size_t limit, unsigned depth)
{
	size_t weight = VALUE_OVERHEAD_BYTES + json_string_length(value);
	const char *key;
	json_t *item;

	if (!json_is_array(value) && !json_is_object(value))
		return weight;
	if (!depth)
		return VALUE_TOO_DEEP;
	for (size_t i = 0; i < json_array_size(value) && weight <= limit; i++)
		weight += value_weight_within(json_array_get(value, i), limit - weight, depth - 1);
	json_object_foreach((json_t *)value, key, item) {
		if (weight <= limit)
			weight +=
				strlen(key) + value_weight_within(item, limit - weight, depth - 1);
	}
	return weight;
}

size_t value_weight(const json_t *value, size_t limit)
{
	return value_weight_within(value, limit, UINT_MAX);
}
