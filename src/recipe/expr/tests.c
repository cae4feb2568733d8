#include "base/str.h"
#include "recipe/expr/builtins.h"
#include "recipe/expr/value.h"

json_t *expr_test_defined(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	return json_boolean((call->args[0] != NULL) == str_equal(call->name, "defined"));
}

/* The names that a value's type answers to. */
static const char *const type_names[][4] = {
	[JSON_OBJECT] = { "mapping" },         [JSON_ARRAY] = { "sequence" },
	[JSON_STRING] = { "string" },          [JSON_INTEGER] = { "number", "integer", "int" },
	[JSON_REAL] = { "number", "float" },   [JSON_TRUE] = { "boolean", "true" },
	[JSON_FALSE] = { "boolean", "false" }, [JSON_NULL] = { "none" },
};

json_t *expr_test_type(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	const json_t *value = call->args[0];

	return json_boolean(value && g_strv_contains(type_names[json_typeof(value)], call->name));
}

static json_t *test_parity(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	bool odd = json_integer_value(call->args[0]) % 2 != 0;

	return json_boolean(json_is_integer(call->args[0]) && odd == str_equal(call->name, "odd"));
}

json_t *expr_test_affix(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	g_autofree char *text = value_text(call->args[0]);
	g_autofree char *affix = value_text(call->args[1]);

	return json_boolean(strstr(call->name, "start") ? g_str_has_prefix(text, affix)
							: g_str_has_suffix(text, affix));
}

const char *expr_test_symbol(const char *name)
{
	static const char *const symbols[][2] = {
		{ "eq", "==" }, { "equalto", "==" },    { "ne", "!=" },
		{ "lt", "<" },  { "lessthan", "<" },    { "le", "<=" },
		{ "gt", ">" },  { "greaterthan", ">" }, { "ge", ">=" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++)
		if (str_equal(symbols[i][0], name))
			return symbols[i][1];
	return name;
}

static json_t *test_operator(const struct expr_call *call, GError **error)
{
	return operator_apply(expr_test_symbol(call->name), call->args[0], call->args[1], error);
}

const struct expr_callable expr_tests[] = {
	{ "boolean", expr_test_type, 1, { "value" }, EXPR_FIRST },
	{ "defined", expr_test_defined, 1, { "value" }, EXPR_FIRST },
	{ "endingwith", expr_test_affix, 2, { "value", "suffix" } },
	{ "eq", test_operator, 2, { "value", "other" } },
	{ "even", test_parity, 1, { "value" } },
	{ "false", expr_test_type, 1, { "value" }, EXPR_FIRST },
	{ "float", expr_test_type, 1, { "value" }, EXPR_FIRST },
	{ "ge", test_operator, 2, { "value", "other" } },
	{ "gt", test_operator, 2, { "value", "other" } },
	{ "in", test_operator, 2, { "value", "other" } },
	{ "int", expr_test_type, 1, { "value" }, EXPR_FIRST },
	{ "integer", expr_test_type, 1, { "value" }, EXPR_FIRST },
	{ "le", test_operator, 2, { "value", "other" } },
	{ "lt", test_operator, 2, { "value", "other" } },
	{ "mapping", expr_test_type, 1, { "value" }, EXPR_FIRST },
	{ "ne", test_operator, 2, { "value", "other" } },
	{ "none", expr_test_type, 1, { "value" }, EXPR_FIRST },
	{ "number", expr_test_type, 1, { "value" }, EXPR_FIRST },
	{ "odd", test_parity, 1, { "value" } },
	{ "sequence", expr_test_type, 1, { "value" }, EXPR_FIRST },
	{ "startingwith", expr_test_affix, 2, { "value", "prefix" } },
	{ "string", expr_test_type, 1, { "value" }, EXPR_FIRST },
	{ "true", expr_test_type, 1, { "value" }, EXPR_FIRST },
	{ "undefined", expr_test_defined, 1, { "value" }, EXPR_FIRST },
	{ 0 },
};
