#include "base/str.h"
#include "recipe/expr/builtins.h"
#include "recipe/expr/python.h"

static json_t *list_insert(const struct expr_call *call, GError **error)
{
	json_t *list = call->args[0], *item = call->args[call->given[2] ? 2 : 1];
	json_int_t size = (json_int_t)json_array_size(list);
	json_int_t index = call->given[2] ? python_integer_argument(call, 1, 0) : size;

	if (*error || !python_may_change(call->evaluator, list, item))
		return NULL;
	json_array_insert(list, CLAMP(index < 0 ? index + size : index, 0, size), item);
	return json_null();
}

static json_t *list_extend(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	g_autoptr(json_t) items = python_items(call->evaluator, call->args[1]);

	if (!items || !python_may_change(call->evaluator, call->args[0], items))
		return NULL;
	json_array_extend(call->args[0], items);
	return json_null();
}

static json_t *list_pop(const struct expr_call *call, GError **error)
{
	json_int_t index = python_integer_argument(call, 1, -1);

	index += index < 0 ? (json_int_t)json_array_size(call->args[0]) : 0;
	if (*error || !python_may_change(call->evaluator, call->args[0], NULL))
		return NULL;
	json_t *item = json_incref(json_array_get(call->args[0], index));

	json_array_remove(call->args[0], index);
	return item ? item : or_null(fail(error, ERR_INVALID, "the list has no such item to pop"));
}

/* index, remove and count */
static json_t *list_search(const struct expr_call *call, GError **error)
{
	json_int_t count = 0;
	json_t *item;
	size_t i;

	json_array_foreach(call->args[0], i, item) {
		if (!python_equal(call->evaluator, item, call->args[1]))
			continue;
		if (*call->name == 'i')
			return json_integer((json_int_t)i);
		if (*call->name == 'r' && python_may_change(call->evaluator, call->args[0], NULL))
			json_array_remove(call->args[0], i);
		if (*call->name == 'r')
			return json_null();
		count++;
	}
	return *call->name == 'c'
		       ? json_integer(count)
		       : or_null(fail(error, ERR_INVALID, "the value is not in the list"));
}

/* sort and reverse */
static json_t *list_reorder(const struct expr_call *call, GError **error)
{
	json_t *list = call->args[0];
	g_autoptr(json_t) items = *call->name == 's' ? python_sorted(call->evaluator, list, list,
								     value_is_true(call->args[1]))
						     : expr_reverse(call, error);

	if (*error || !python_may_change(call->evaluator, list, NULL))
		return NULL;
	json_array_clear(list);
	json_array_extend(list, items);
	return json_null();
}

static json_t *method_clear(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	if (!python_may_change(call->evaluator, call->args[0], NULL))
		return NULL;
	json_array_clear(call->args[0]);
	json_object_clear(call->args[0]);
	return json_null();
}

static json_t *method_copy(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	json_t *copy = json_is_array(call->args[0]) ? json_copy(call->args[0]) : json_object();

	python_update(call->evaluator, copy, call->args[0]);
	return copy;
}

const struct expr_callable python_list_methods[] = {
	{ "append", list_insert, 2, { "self", "object" } },
	{ "clear", method_clear, 1, { "self" } },
	{ "copy", method_copy, 1, { "self" } },
	{ "count", list_search, 2, { "self", "value" } },
	{ "extend", list_extend, 2, { "self", "iterable" } },
	{ "index", list_search, 2, { "self", "value" } },
	{ "insert", list_insert, 3, { "self", "index", "object" } },
	{ "pop", list_pop, 1, { "self", "index" } },
	{ "remove", list_search, 2, { "self", "value" } },
	{ "reverse", list_reorder, 1, { "self" } },
	{ "sort", list_reorder, 1, { "self", "reverse" } },
	{ 0 },
};

static json_t *map_get(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	json_t *value = operator_index(call->args[0], call->args[1]);

	return value ? value : call->given[2] ? json_incref(call->args[2]) : json_null();
}

static json_t *map_pop(const struct expr_call *call, GError **error)
{
	g_autofree char *key = value_text(call->args[1]);

	if (!call->given[2] && !json_object_get(call->args[0], key))
		return or_null(fail(error, ERR_INVALID, "there is no such item as '%.80s'", key));
	if (!python_may_change(call->evaluator, call->args[0], NULL))
		return NULL;
	json_t *value = map_get(call, error);

	json_object_del(call->args[0], key);
	return value;
}

/* setdefault and __setitem__ */
static json_t *map_set(const struct expr_call *call, GError **error)
{
	bool replaces = *call->name == '_';
	g_autoptr(json_t) value = replaces ? json_incref(call->args[2]) : map_get(call, error);

	if (!python_may_change(call->evaluator, call->args[0], call->args[2]))
		return NULL;
	python_set(call->evaluator, call->args[0], call->args[1], value);
	return replaces ? json_null() : g_steal_pointer(&value);
}

static json_t *map_view(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	if (*call->name != 'v')
		return (*call->name == 'k' ? python_items : python_pairs)(call->evaluator,
									  call->args[0]);
	json_t *values = json_array(), *value;
	const char *key;

	json_object_foreach(call->args[0], key, value)
		json_array_append(values, value);
	return values;
}

static json_t *map_of_pairs(struct evaluator *evaluator, const json_t *pairs)
{
	g_autoptr(json_t) map = json_object();
	json_t *pair;
	size_t i;

	if (!json_is_array(pairs))
		return python_refuse(evaluator, "a map or a list of pairs", pairs);
	json_array_foreach(pairs, i, pair) {
		if (json_array_size(pair) != 2)
			return python_refuse(evaluator, "a pair", pair);
		python_set(evaluator, map, json_array_get(pair, 0), json_array_get(pair, 1));
	}
	return g_steal_pointer(&map);
}

/* The map that the arguments of `dict`, `namespace` or `update` stand for. */
static json_t *map_of_arguments(const struct expr_call *call)
{
	json_t *first = json_array_get(call->rest, 0);
	json_t *map = !first || json_is_object(first) ? json_object()
						      : map_of_pairs(call->evaluator, first);

	python_update(call->evaluator, map, first);
	json_object_update(map, call->keywords);
	return map;
}

static json_t *map_update(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	g_autoptr(json_t) added = map_of_arguments(call);

	if (!added || !python_may_change(call->evaluator, call->args[0], added))
		return NULL;
	python_update(call->evaluator, call->args[0], added);
	return json_null();
}

const struct expr_callable python_map_methods[] = {
	{ "__setitem__", map_set, 3, { "self", "key", "value" } },
	{ "clear", method_clear, 1, { "self" } },
	{ "copy", method_copy, 1, { "self" } },
	{ "get", map_get, 2, { "self", "key", "default" }, EXPR_THIRD },
	{ "items", map_view, 1, { "self" } },
	{ "keys", map_view, 1, { "self" } },
	{ "pop", map_pop, 2, { "self", "key", "default" } },
	{ "setdefault", map_set, 2, { "self", "key", "default" } },
	{ "update", map_update, 1, { "self" }, .variadic = true },
	{ "values", map_view, 1, { "self" } },
	{ 0 },
};

static json_t *loop_cycle(const struct expr_call *call, GError **error)
{
	if (!json_array_size(call->rest))
		return or_null(fail(error, ERR_INVALID, "'cycle' needs a value or more"));
	return json_incref(
		json_array_get(call->rest, (size_t)json_get_int(call->args[0], "index0") %
						   json_array_size(call->rest)));
}

static json_t *loop_changed(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	bool same =
		python_equal(call->evaluator, call->rest, json_object_get(call->args[0], "_last"));

	if (!python_may_change(call->evaluator, call->args[0], call->rest))
		return NULL;
	json_object_set(call->args[0], "_last", call->rest);
	return json_boolean(!same);
}

const struct expr_callable jinja_loop_methods[] = {
	{ "changed", loop_changed, 1, { "self" }, .variadic = true },
	{ "cycle", loop_cycle, 1, { "self" }, .variadic = true },
	{ 0 },
};

static json_t *function_dict(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	json_t *map = map_of_arguments(call);

	return map && *call->name == 'n'
		       ? python_mark(call->evaluator, map, KIND_NAMESPACE, NULL, NULL)
		       : map;
}

static json_t *function_range(const struct expr_call *call, GError **error)
{
	json_int_t next = call->given[1] ? python_integer_argument(call, 0, 0) : 0;
	json_int_t stop = python_integer_argument(call, call->given[1], 0);
	json_int_t step = python_integer_argument(call, 2, 1);

	if (*error)
		return NULL;
	if (!step)
		return or_null(fail(error, ERR_INVALID, "the step of a range cannot be 0"));
	g_autoptr(json_t) numbers = json_array();

	while (step > 0 ? next < stop : next > stop) {
		json_array_append_new(numbers, json_integer(next));
		if (json_array_size(numbers) >= EXPR_MAX_VALUE_BYTES / VALUE_OVERHEAD_BYTES)
			return or_null(fail(error, ERR_INVALID,
					    "the range is longer than the limit of %zu",
					    json_array_size(numbers) - 1));
		if (__builtin_add_overflow(next, step, &next))
			break;
	}
	return g_steal_pointer(&numbers);
}

const struct expr_callable jinja_functions[] = {
	{ "dict", function_dict, .variadic = true },
	{ "namespace", function_dict, .variadic = true },
	{ "range", function_range, 1, { "start", "stop", "step" } },
	{ 0 },
};

json_t *python_length(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	const json_t *value = call->args[0];

	if (json_is_string(value))
		return json_integer(g_utf8_strlen(json_string_value(value), -1));
	if (!json_is_array(value) && !json_is_object(value))
		return python_refuse(call->evaluator, "a list, map or string", value);
	return json_integer((json_int_t)json_array_size(value) +
			    (json_int_t)json_object_size(value));
}

json_t *python_list(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	json_t *items = python_items(call->evaluator, call->args[0]);

	return *call->name == 't' ? python_tuple(call->evaluator, items) : items;
}

json_t *python_string(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	return python_text(call->evaluator, call->args[0]);
}

/* int and float */
static json_t *function_number(const struct expr_call *call, GError **error)
{
	json_t *number = *call->name == 'i'
				 ? python_int(call->args[0], python_integer_argument(call, 1, 10))
				 : python_float(call->args[0]);
	g_autofree char *shown = python_repr(call->evaluator, call->args[0]);

	if (!number && !*error)
		fail(error, ERR_INVALID, "%.80s is not a %snumber", shown,
		     *call->name == 'i' ? "whole " : "");
	return number;
}

const struct expr_callable python_functions[] = {
	{ "dict", function_dict, .variadic = true },
	{ "float", function_number, 1, { "value" } },
	{ "int", function_number, 1, { "value", "base" } },
	{ "len", python_length, 1, { "value" } },
	{ "list", python_list, 1, { "iterable" } },
	{ "str", python_string, 1, { "value" } },
	{ "tuple", python_list, 1, { "iterable" } },
	{ 0 },
};
