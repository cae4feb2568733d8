#include "base/str.h"
#include "recipe/expr/builtins.h"
#include "recipe/expr/calls.h"
#include "recipe/expr/python.h"

static json_t *test_type(const struct expr_call *call, GError **error)
{
	const json_t *value = call->args[0];
	enum python_kind kind = python_kind(call->evaluator, value);
	g_autofree char *name = g_ascii_strdown(call->name, -1);

	if (str_equal(name, "callable"))
		return json_boolean(kind >= KIND_MACRO);
	if (kind >= KIND_NAMESPACE || !value)
		return json_false();
	if (str_equal(name, "number"))
		return json_boolean(value_is_numeric(value));
	if (str_equal(name, "sequence") || str_equal(name, "iterable"))
		return json_boolean(!value_is_numeric(value) && !json_is_null(value));
	return expr_test_type(&(struct expr_call){ .name = name, .args = { call->args[0] } },
			      error);
}

static json_t *test_operator(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	return json_boolean(python_compares(call->evaluator, expr_test_symbol(call->name),
					    call->args[0], call->args[1]));
}

/* divisibleby, even and odd */
static json_t *test_remainder(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	g_autoptr(json_t) divisor = call->given[1] ? json_incref(call->args[1]) : json_integer(2);
	g_autoptr(json_t) rest = python_operate(call->evaluator, "%", call->args[0], divisor);

	return json_boolean(value_real(rest) == (*call->name == 'o'));
}

static json_t *test_same(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	const json_t *a = call->args[0], *b = call->args[1];

	return json_boolean(json_is_array(a) || json_is_object(a) ? a == b : json_equal(a, b));
}

static json_t *test_case(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	return call_text_method(call, *call->name == 'l' ? "islower" : "isupper");
}

/* A selector writes `is None`, `is True` and `is False`. */
const struct expr_callable jinja_tests[] = {
	{ "!=", test_operator, 2, { "value", "other" } },
	{ "<", test_operator, 2, { "value", "other" } },
	{ "<=", test_operator, 2, { "value", "other" } },
	{ "==", test_operator, 2, { "value", "other" } },
	{ ">", test_operator, 2, { "value", "other" } },
	{ ">=", test_operator, 2, { "value", "other" } },
	{ "False", test_type, 1, { "value" }, EXPR_FIRST },
	{ "None", test_type, 1, { "value" }, EXPR_FIRST },
	{ "True", test_type, 1, { "value" }, EXPR_FIRST },
	{ "boolean", test_type, 1, { "value" }, EXPR_FIRST },
	{ "callable", test_type, 1, { "value" }, EXPR_FIRST },
	{ "defined", expr_test_defined, 1, { "value" }, EXPR_FIRST },
	{ "divisibleby", test_remainder, 2, { "value", "num" } },
	{ "eq", test_operator, 2, { "value", "other" } },
	{ "equalto", test_operator, 2, { "value", "other" } },
	{ "even", test_remainder, 1, { "value" } },
	{ "false", test_type, 1, { "value" }, EXPR_FIRST },
	{ "float", test_type, 1, { "value" }, EXPR_FIRST },
	{ "ge", test_operator, 2, { "value", "other" } },
	{ "greaterthan", test_operator, 2, { "value", "other" } },
	{ "gt", test_operator, 2, { "value", "other" } },
	{ "in", test_operator, 2, { "value", "seq" } },
	{ "integer", test_type, 1, { "value" }, EXPR_FIRST },
	{ "iterable", test_type, 1, { "value" }, EXPR_FIRST },
	{ "le", test_operator, 2, { "value", "other" } },
	{ "lessthan", test_operator, 2, { "value", "other" } },
	{ "lower", test_case, 1, { "value" } },
	{ "lt", test_operator, 2, { "value", "other" } },
	{ "mapping", test_type, 1, { "value" }, EXPR_FIRST },
	{ "ne", test_operator, 2, { "value", "other" } },
	{ "none", test_type, 1, { "value" }, EXPR_FIRST },
	{ "number", test_type, 1, { "value" }, EXPR_FIRST },
	{ "odd", test_remainder, 1, { "value" } },
	{ "sameas", test_same, 2, { "value", "other" } },
	{ "sequence", test_type, 1, { "value" }, EXPR_FIRST },
	{ "string", test_type, 1, { "value" }, EXPR_FIRST },
	{ "true", test_type, 1, { "value" }, EXPR_FIRST },
	{ "undefined", expr_test_defined, 1, { "value" }, EXPR_FIRST },
	{ "upper", test_case, 1, { "value" } },
	{ 0 },
};
