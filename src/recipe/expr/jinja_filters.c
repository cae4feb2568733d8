#include "base/str.h"
#include "recipe/expr/builtins.h"
#include "recipe/expr/python.h"

json_t *jinja_call_method(const struct expr_call *call, const char *name)
{
	g_autoptr(GArray) arguments = arguments_new();
	bool replaces = str_equal(name, "replace");

	for (int i = 0; call->args[i]; i++) {
		g_autoptr(json_t) value =
			i == 0 || (replaces && i < 3)
				? python_take(python_str(call->evaluator, call->args[i]))
				: json_incref(call->args[i]);

		arguments_add(arguments, NULL, (struct binding){ value });
	}
	return call_method(call->evaluator, name, arguments);
}

static json_t *filter_method(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	return jinja_call_method(call, str_equal(call->name, "trim") ? "strip" : call->name);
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

static json_t *filter_format(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	g_autofree char *format = python_str(call->evaluator, call->args[0]);
	const json_t *values = json_object_size(call->keywords)
				       ? call->keywords
				       : python_tuple(call->evaluator, call->rest);

	return *error ? NULL : python_percent(call->evaluator, format, values);
}

static json_t *filter_join(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	g_autoptr(json_t) items = python_items(call->evaluator, call->args[0]);
	g_autofree char *separator =
		call->args[1] ? python_str(call->evaluator, call->args[1]) : g_strdup("");

	return items ? python_join(call->evaluator, items, separator) : NULL;
}

/* first and last. An empty list has neither, which is undefined and no error. */
static json_t *filter_end(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	g_autoptr(json_t) items = python_items(call->evaluator, call->args[0]);

	return json_incref(
		json_array_get(items, *call->name == 'f' ? 0 : json_array_size(items) - 1));
}

const struct expr_callable jinja_filters[] = {
	{ "capitalize", filter_method, 1, { "value" } },
	{ "default",
	  expr_default,
	  1,
	  { "value", "default_value", "boolean" },
	  EXPR_FIRST | EXPR_SECOND },
	{ "first", filter_end, 1, { "value" } },
	{ "float", filter_number, 1, { "value", "default" } },
	{ "format", filter_format, 1, { "value" }, .variadic = true },
	{ "int", filter_number, 1, { "value", "default", "base" } },
	{ "join", filter_join, 1, { "value", "d", "attribute" } },
	{ "last", filter_end, 1, { "value" } },
	{ "length", python_length, 1, { "value" } },
	{ "list", python_list, 1, { "value" } },
	{ "lower", filter_method, 1, { "value" } },
	{ "replace", filter_method, 3, { "value", "old", "new", "count" } },
	{ "string", python_string, 1, { "value" } },
	{ "trim", filter_method, 1, { "value", "chars" } },
	{ "upper", filter_method, 1, { "value" } },
	{ 0 },
};
