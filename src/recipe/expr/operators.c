#include <math.h>

#include "base/str.h"
#include "recipe/expr/builtins.h"
#include "recipe/expr/value.h"

static bool integer_power(json_int_t base, json_int_t exponent, json_int_t *result)
{
	for (*result = 1; exponent; exponent /= 2) {
		if (exponent % 2 && __builtin_mul_overflow(*result, base, result))
			return false;
		if (exponent > 1 && __builtin_mul_overflow(base, base, &base))
			return false;
	}
	return true;
}

/* Division is Euclidean, as in minijinja: a remainder is never negative. */
static bool integer_arithmetic(const char *symbol, json_int_t a, json_int_t b, json_int_t *result)
{
	if (str_equal(symbol, "+"))
		return !__builtin_add_overflow(a, b, result);
	if (str_equal(symbol, "-"))
		return !__builtin_sub_overflow(a, b, result);
	if (str_equal(symbol, "*"))
		return !__builtin_mul_overflow(a, b, result);
	if (str_equal(symbol, "**"))
		return b >= 0 && integer_power(a, b, result);
	if (!b || b == LLONG_MIN || (a == LLONG_MIN && b == -1))
		return false;
	bool below = a % b < 0;

	if (str_equal(symbol, "%"))
		*result = a % b + (below ? llabs(b) : 0);
	else
		*result = a / b - (below ? b / llabs(b) : 0);
	return true;
}

static double real_arithmetic(const char *symbol, double a, double b)
{
	if (str_equal(symbol, "**"))
		return pow(a, b);
	if (str_equal(symbol, "//"))
		return floor(a / b);
	switch (*symbol) {
	case '+':
		return a + b;
	case '-':
		return a - b;
	case '*':
		return a * b;
	case '/':
		return a / b;
	default:
		return fmod(a, b);
	}
}

static json_t *arithmetic(const char *symbol, const json_t *a, const json_t *b, GError **error)
{
	json_t *result = NULL;
	json_int_t integer;

	if (json_is_real(a) || json_is_real(b) || str_equal(symbol, "/"))
		result = json_real(real_arithmetic(symbol, value_real(a), value_real(b)));
	else if (integer_arithmetic(symbol, value_integer(a), value_integer(b), &integer))
		result = json_integer(integer);
	if (!result)
		fail(error, ERR_INVALID, "'%s' overflows or divides by zero", symbol);
	return result;
}

static json_t *concatenate(const json_t *a, const json_t *b, GError **error)
{
	g_autoptr(json_t) pair = json_pack("[OO]", a, b);

	return value_join(pair, "", error);
}

static json_t *repeat(const json_t *subject, json_int_t count, GError **error)
{
	size_t size = json_string_length(subject) + json_array_size(subject) * VALUE_OVERHEAD_BYTES;
	g_autoptr(json_t) items = json_array();
	g_autoptr(GString) text = g_string_new(NULL);

	if (!value_check_size((double)size * (double)count, error))
		return NULL;
	for (; size && count > 0; count--) {
		if (json_is_array(subject))
			json_array_extend(items, (json_t *)subject);
		else
			g_string_append(text, json_string_value(subject));
	}
	return json_is_array(subject) ? g_steal_pointer(&items) : json_string(text->str);
}

static bool is_sequence(const json_t *value)
{
	return json_is_string(value) || json_is_array(value);
}

static bool contains(const json_t *container, const json_t *item)
{
	g_autofree char *text = value_text(item);

	if (json_is_string(container))
		return strstr(json_string_value(container), text) != NULL;
	for (size_t i = 0; i < json_array_size(container); i++)
		if (value_compare(json_array_get(container, i), item) == 0)
			return true;
	return json_object_get(container, text) != NULL;
}

static bool compares(const char *symbol, int order)
{
	if (str_equal(symbol, "!="))
		return order != 0;
	return strchr(symbol, order < 0 ? '<' : order > 0 ? '>' : '=') != NULL;
}

json_t *operator_apply(const char *symbol, const json_t *left, const json_t *right, GError **error)
{
	bool is_in = str_equal(symbol, "in"), is_plus = str_equal(symbol, "+");

	if (strchr("=!<>", *symbol))
		return json_boolean(compares(symbol, value_compare(left, right)));
	if (is_in && (is_sequence(right) || json_is_object(right)))
		return json_boolean(contains(right, left));
	if (*symbol == '~' || (is_plus && json_is_string(left) && json_is_string(right)))
		return concatenate(left, right, error);
	if (!is_in && value_is_numeric(left) && value_is_numeric(right))
		return arithmetic(symbol, left, right, error);
	if (is_plus && json_is_array(left) && json_is_array(right)) {
		json_t *items = json_copy((json_t *)left);

		json_array_extend(items, (json_t *)right);
		return items;
	}
	if (str_equal(symbol, "*") && is_sequence(left) && json_is_integer(right))
		return repeat(left, json_integer_value(right), error);
	if (str_equal(symbol, "*") && json_is_integer(left) && is_sequence(right))
		return repeat(right, json_integer_value(left), error);
	fail(error, ERR_INVALID, "'%s' does not apply to %s and %s", symbol, value_type(left),
	     value_type(right));
	if (is_plus)
		fail_hint(error, "join text with '~', or make a number with '| int'");
	return NULL;
}

static json_int_t sequence_length(const json_t *value)
{
	return json_is_string(value) ? g_utf8_strlen(json_string_value(value), -1)
				     : (json_int_t)json_array_size(value);
}

json_t *operator_index(const json_t *subject, const json_t *index)
{
	if (json_is_object(subject)) {
		g_autofree char *key = value_text(index);

		return json_incref(json_object_get(subject, key));
	}
	const char *text = json_string_value(subject);
	json_int_t length = sequence_length(subject), position = json_integer_value(index);

	position += position < 0 ? length : 0;
	if (!json_is_integer(index) || position < 0 || position >= length)
		return NULL;
	return text ? value_take(g_utf8_substring(text, position, position + 1))
		    : json_incref(json_array_get(subject, position));
}

/* Python's rule: a negative bound counts from the end, and any is clamped to the sequence. */
static json_int_t slice_bound(const json_t *bound, json_int_t absent, json_int_t length,
			      bool backwards)
{
	json_int_t position = json_integer_value(bound);

	if (!json_is_integer(bound))
		return absent;
	if (position < 0)
		position += length;
	return CLAMP(position, -backwards, length - backwards);
}

static bool is_bound(const json_t *value)
{
	return !value || json_is_null(value) || json_is_integer(value);
}

json_t *operator_slice(const json_t *subject, const json_t *start, const json_t *stop,
		       const json_t *step, GError **error)
{
	json_int_t stride = json_is_integer(step) ? json_integer_value(step) : 1;

	if (!is_bound(start) || !is_bound(stop) || !is_bound(step) || !stride)
		return or_null(fail(error, ERR_INVALID,
				    "a slice needs whole numbers, and a step other than 0"));
	const char *text = json_string_value(subject);
	g_autoptr(json_t) items = text ? NULL : value_items(subject, error);

	if (!text && !items)
		return NULL;
	json_int_t length = sequence_length(text ? subject : items);
	bool backwards = stride < 0;
	json_int_t at = slice_bound(start, backwards ? length - 1 : 0, length, backwards);
	json_int_t end = slice_bound(stop, backwards ? -1 : length, length, backwards);
	g_autofree gunichar *characters = text ? g_utf8_to_ucs4_fast(text, -1, NULL) : NULL;
	g_autoptr(GString) letters = g_string_new(NULL);
	g_autoptr(json_t) chosen = json_array();

	for (stride = CLAMP(stride, -length - 1, length + 1); backwards ? at > end : at < end;
	     at += stride) {
		if (text)
			g_string_append_unichar(letters, characters[at]);
		else
			json_array_append(chosen, json_array_get(items, at));
	}
	return text ? json_string(letters->str) : g_steal_pointer(&chosen);
}
