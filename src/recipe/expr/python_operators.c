#include <math.h>

#include "base/str.h"
#include "recipe/expr/builtins.h"
#include "recipe/expr/python.h"

static bool are_alike_lists(const struct evaluator *evaluator, const json_t *a, const json_t *b)
{
	return json_is_array(a) && json_is_array(b) &&
	       python_kind(evaluator, a) == python_kind(evaluator, b);
}

/* The index of the first items that differ, or the length of the shorter list. */
static size_t common_length(const struct evaluator *evaluator, const json_t *a, const json_t *b)
{
	size_t i = 0;

	while (i < MIN(json_array_size(a), json_array_size(b)) &&
	       python_equal(evaluator, json_array_get(a, i), json_array_get(b, i)))
		i++;
	return i;
}

bool python_equal(const struct evaluator *evaluator, const json_t *a, const json_t *b)
{
	const char *key;
	json_t *item;

	if (value_is_numeric(a) && value_is_numeric(b))
		return value_compare(a, b) == 0;
	if (json_is_array(a))
		return are_alike_lists(evaluator, a, b) &&
		       json_array_size(a) == json_array_size(b) &&
		       common_length(evaluator, a, b) == json_array_size(a);
	if (!json_is_object(a) || !json_is_object(b))
		return json_equal(a, b);
	json_object_foreach((json_t *)a, key, item) {
		if (!python_equal(evaluator, item, json_object_get(b, key)))
			return false;
	}
	return json_object_size(a) == json_object_size(b);
}

/* Less than, equal to or more than 0. Values of different types have no order, and fail. */
static int python_order(struct evaluator *evaluator, const json_t *a, const json_t *b)
{
	if (json_is_string(a) && json_is_string(b))
		return strcmp(json_string_value(a), json_string_value(b));
	if (value_is_numeric(a) && value_is_numeric(b))
		return value_compare(a, b);
	if (are_alike_lists(evaluator, a, b)) {
		size_t common = common_length(evaluator, a, b);
		const json_t *left = json_array_get(a, common), *right = json_array_get(b, common);

		return left && right ? python_order(evaluator, left, right) : !!left - !!right;
	}
	if (evaluator->error)
		return 0;
	fail(&evaluator->error, ERR_INVALID, "%s and %s cannot be put in order", value_type(a),
	     value_type(b));
	if (json_is_string(a) != json_is_string(b))
		fail_hint(&evaluator->error, "make a number of the text with %s",
			  evaluator->scope->dialect == EXPR_PYTHON ? "int()" : "'| int'");
	return 0;
}

static bool contains(struct evaluator *evaluator, const json_t *container, const json_t *item)
{
	if (json_is_string(container) && !json_is_string(item))
		return python_refuse(evaluator, "a string before 'in'", item) != NULL;
	if (json_is_string(container))
		return strstr(json_string_value(container), json_string_value(item)) != NULL;
	if (json_is_object(container)) {
		g_autoptr(json_t) found = operator_index(container, item);

		return found != NULL;
	}
	if (!json_is_array(container))
		return python_refuse(evaluator, "a list, map or string after 'in'", container) !=
		       NULL;
	for (size_t i = 0; i < json_array_size(container); i++)
		if (python_equal(evaluator, json_array_get(container, i), item))
			return true;
	return false;
}

bool python_compares(struct evaluator *evaluator, const char *symbol, const json_t *a,
		     const json_t *b)
{
	if (*symbol == '=' || *symbol == '!')
		return python_equal(evaluator, a, b) == (*symbol == '=');
	if (*symbol == 'i' || *symbol == 'n')
		return contains(evaluator, b, a) == (*symbol == 'i');
	int order = python_order(evaluator, a, b);

	return strchr(symbol, order < 0 ? '<' : order > 0 ? '>' : '=') != NULL;
}

/* Python rounds a quotient down, so a remainder has the sign of the divisor. */
static json_t *divide(const char *symbol, const json_t *a, const json_t *b, GError **error)
{
	json_int_t left = value_integer(a), right = value_integer(b);

	if (json_is_real(a) || json_is_real(b)) {
		double divisor = value_real(b), rest = fmod(value_real(a), divisor);

		rest += rest != 0 && (rest < 0) != (divisor < 0) ? divisor : 0;
		json_t *result =
			json_real(*symbol == '%' ? rest : round((value_real(a) - rest) / divisor));

		return result ? result
			      : or_null(fail(error, ERR_INVALID,
					     "'%s' overflows or divides by zero", symbol));
	}
	if (right >= -1)
		return operator_apply(symbol, a, b, error);
	bool below = left % right > 0;

	return json_integer(*symbol == '%' ? left % right + (below ? right : 0)
					   : left / right - below);
}

json_t *python_operate(struct evaluator *evaluator, const char *symbol, const json_t *a,
		       const json_t *b)
{
	GError **error = &evaluator->error;
	bool numbers = value_is_numeric(a) && value_is_numeric(b);

	if (*symbol == '~') {
		g_autoptr(json_t) pair = json_pack("[OO]", a, b);

		return python_join(evaluator, pair, "");
	}
	if (*symbol == '%' && json_is_string(a))
		return python_percent(evaluator, json_string_value(a), b);
	if (numbers && (*symbol == '%' || str_equal(symbol, "//")))
		return divide(symbol, a, b, error);
	if (numbers && str_equal(symbol, "**") && value_real(b) < 0) {
		g_autoptr(json_t) base = python_float(a);

		return operator_apply(symbol, base, b, error);
	}
	g_autoptr(json_t) left = json_is_boolean(a) && *symbol == '*' ? python_int(a, 10) : NULL;
	g_autoptr(json_t) right = json_is_boolean(b) && *symbol == '*' ? python_int(b, 10) : NULL;

	return python_like(evaluator, json_is_array(a) ? a : b,
			   operator_apply(symbol, left ?: a, right ?: b, error));
}

struct sorting {
	struct evaluator *evaluator;
	const json_t *keys;
	bool reversed;
};

static int compare_keys(gconstpointer left, gconstpointer right, gpointer data)
{
	const struct sorting *sorting = data;
	const json_t *a = json_array_get(sorting->keys, *(const guint *)left);
	const json_t *b = json_array_get(sorting->keys, *(const guint *)right);

	if (sorting->evaluator->error ||
	    !evaluator_spend(sorting->evaluator, value_weight(a, EXPR_MAX_VALUE_BYTES) / 16))
		return 0;
	return sorting->reversed ? python_order(sorting->evaluator, b, a)
				 : python_order(sorting->evaluator, a, b);
}

json_t *python_sorted(struct evaluator *evaluator, const json_t *items, const json_t *keys,
		      bool reversed)
{
	if (evaluator->error)
		return NULL;
	g_autoptr(GArray) order = g_array_new(false, false, sizeof(guint));
	json_t *sorted = json_array();

	for (guint i = 0; i < json_array_size(items); i++)
		g_array_append_val(order, i);
	g_array_sort_with_data(order, compare_keys, &(struct sorting){ evaluator, keys, reversed });
	for (guint i = 0; i < order->len; i++)
		json_array_append(sorted, json_array_get(items, g_array_index(order, guint, i)));
	return sorted;
}
