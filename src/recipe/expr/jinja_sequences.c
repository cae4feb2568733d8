#include "recipe/expr/jinja_sequences.h"

#include "base/str.h"
#include "recipe/expr/builtins.h"
#include "recipe/expr/calls.h"
#include "recipe/expr/python.h"

static json_t *subject_items(const struct expr_call *call)
{
	return python_items(call->evaluator, call->args[0]);
}

/* An item's attribute, or the item if none is named. NULL if it lacks that, or on failure. */
static json_t *attribute_of(struct evaluator *evaluator, json_t *item, const json_t *attribute)
{
	if (!attribute || json_is_null(attribute))
		return json_incref(item);
	g_autofree char *path = value_text(attribute);

	return evaluator_spend(evaluator, strlen(path) * VALUE_OVERHEAD_BYTES)
		       ? python_member(evaluator, item, path)
		       : NULL;
}

/* The attribute of each item, which only a fallback may replace. */
static json_t *attributes(struct evaluator *evaluator, const json_t *items, const json_t *attribute,
			  json_t *fallback)
{
	g_autoptr(json_t) values = json_array();

	for (size_t i = 0; !evaluator->error && i < json_array_size(items); i++) {
		json_t *value = attribute_of(evaluator, json_array_get(items, i), attribute);

		if (value || fallback) {
			json_array_append_new(values, value ?: json_incref(fallback));
		} else if (!evaluator->error) {
			g_autofree char *shown = python_repr(evaluator, attribute);

			fail(&evaluator->error, ERR_INVALID, "an item has no attribute %.80s",
			     shown);
		}
	}
	return evaluator->error || !evaluator_weigh(evaluator, values, true)
		       ? NULL
		       : g_steal_pointer(&values);
}

/* Puts the strings of a new list in lower case, unless `case_sensitive`. Returns the list. */
static json_t *folded(json_t *keys, const json_t *case_sensitive)
{
	for (size_t i = 0; !value_is_true(case_sensitive) && i < json_array_size(keys); i++) {
		const char *text = json_string_value(json_array_get(keys, i));

		if (text)
			json_array_set_new(keys, i, value_take(g_utf8_strdown(text, -1)));
	}
	return keys;
}

static json_t *sorted_by(struct evaluator *evaluator, const json_t *items, const json_t *attribute,
			 const json_t *case_sensitive, const json_t *reverse)
{
	g_autoptr(json_t) keys =
		folded(attributes(evaluator, items, attribute, NULL), case_sensitive);

	return python_sorted(evaluator, items, keys, value_is_true(reverse));
}

/* The sort is stable, so for "a,b" it goes by b and then by a. */
json_t *jinja_sort(const struct expr_call *call, GError **error)
{
	json_t *items = subject_items(call);
	g_autoptr(json_t) comma = json_string(",");
	g_autoptr(json_t) paths =
		items && json_is_string(call->args[3])
			? expr_split(&(struct expr_call){ .args = { call->args[3], comma } }, error)
			: json_pack("[O?]", call->args[3]);

	for (size_t i = json_array_size(paths); items && i--;) {
		g_autoptr(json_t) before = items;

		items = sorted_by(call->evaluator, before, json_array_get(paths, i), call->args[2],
				  call->args[1]);
	}
	return items;
}

json_t *jinja_dictsort(const struct expr_call *call, GError **error)
{
	const char *by = python_text_argument(call, 2, "key");
	g_autoptr(json_t) pairs = python_pairs(call->evaluator, call->args[0]);
	g_autoptr(json_t) position = json_integer(str_equal(by, "value"));

	if (!*error && !g_strv_contains(STRV("key", "value"), by))
		return or_null(fail(error, ERR_INVALID, "a map is sorted by 'key' or by 'value'"));
	return sorted_by(call->evaluator, pairs, position, call->args[1], call->args[3]);
}

json_t *jinja_extreme(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	g_autoptr(json_t) items = subject_items(call);
	g_autoptr(json_t) sorted = sorted_by(call->evaluator, items, call->args[2], call->args[1],
					     json_boolean(str_equal(call->name, "max")));

	return json_incref(json_array_get(sorted, 0));
}

/* An empty list has neither end, which is undefined and no error. */
json_t *jinja_end(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	g_autoptr(json_t) items = subject_items(call);

	return json_incref(
		json_array_get(items, *call->name == 'f' ? 0 : json_array_size(items) - 1));
}

json_t *jinja_unique(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	g_autoptr(json_t) items = subject_items(call);
	g_autoptr(json_t) keys =
		folded(attributes(call->evaluator, items, call->args[2], NULL), call->args[1]);
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	json_t *kept = json_array(), *key;
	size_t i;

	json_array_foreach(keys, i, key)
		if (g_hash_table_add(seen, python_repr(call->evaluator, key)))
			json_array_append(kept, json_array_get(items, i));
	return kept;
}

json_t *jinja_groupby(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	static const char *const fields[] = { "grouper", "list", NULL };
	struct evaluator *evaluator = call->evaluator;
	g_autoptr(json_t) given = subject_items(call);
	g_autoptr(json_t) names = attributes(evaluator, given, call->args[1], call->args[2]);
	g_autoptr(json_t) order = folded(json_copy(names), call->args[3]);
	g_autoptr(json_t) items = python_sorted(evaluator, given, order, false);
	g_autoptr(json_t) groupers = python_sorted(evaluator, names, order, false);
	g_autoptr(json_t) keys = python_sorted(evaluator, order, order, false);
	json_t *groups = json_array(), *members = NULL;

	for (size_t i = 0; i < json_array_size(keys); i++) {
		if (!i || !python_equal(evaluator, json_array_get(keys, i - 1),
					json_array_get(keys, i))) {
			members = json_array();
			json_t *group = json_pack("[Oo]", json_array_get(groupers, i), members);

			json_array_append_new(groups, python_mark(evaluator, group, KIND_TUPLE,
								  (void *)fields, NULL));
		}
		json_array_append(members, json_array_get(items, i));
	}
	return groups;
}

json_t *jinja_join(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	g_autoptr(json_t) items = subject_items(call);
	g_autoptr(json_t) parts = attributes(call->evaluator, items, call->args[2], NULL);
	g_autofree char *separator =
		call->args[1] ? python_str(call->evaluator, call->args[1]) : g_strdup("");

	return parts ? python_join(call->evaluator, parts, separator) : NULL;
}

json_t *jinja_sum(const struct expr_call *call, GError **error)
{
	g_autoptr(json_t) items = subject_items(call);
	g_autoptr(json_t) terms = attributes(call->evaluator, items, call->args[1], NULL);
	json_t *sum = json_incref(call->args[2]) ?: json_integer(0);

	for (size_t i = 0; i < json_array_size(terms) && sum && !*error &&
			   evaluator_weigh(call->evaluator, sum, true);
	     i++) {
		g_autoptr(json_t) before = sum;

		sum = python_operate(call->evaluator, "+", before, json_array_get(terms, i));
	}
	return sum;
}

/* Applies to a value the filter or test that the call's other arguments name and complete. */
static json_t *apply_rest(const struct expr_call *call, const struct expr_callable *table,
			  const char *noun, json_t *value)
{
	struct evaluator *evaluator = call->evaluator;
	const json_t *name = json_array_get(call->rest, 0);
	g_autoptr(GArray) arguments = arguments_new();
	g_autoptr(json_t) result = NULL;

	if (!json_is_string(name))
		return python_refuse(evaluator, "the name of a filter or test",
				     name ?: json_null());
	arguments_add(arguments, NULL, (struct binding){ value });
	arguments_spread(arguments, call->rest);
	arguments_spread(arguments, call->keywords);
	g_array_remove_index(arguments, 1);
	if (evaluator_descend(evaluator) && evaluator_weigh(evaluator, call->rest, true) &&
	    evaluator_weigh(evaluator, call->keywords, true))
		result = call_named(evaluator, table, noun, json_string_value(name), arguments);
	evaluator->depth--;
	if (!result && !evaluator->error)
		return evaluator_use_undefined(evaluator);
	return !evaluator->error && evaluator_weigh(evaluator, result, false)
		       ? g_steal_pointer(&result)
		       : NULL;
}

json_t *jinja_map(const struct expr_call *call, const struct expr_callable *filters, GError **error)
{
	g_autoptr(json_t) items = subject_items(call);
	const json_t *attribute = json_object_get(call->keywords, "attribute");

	if (attribute && !json_array_size(call->rest))
		return attributes(call->evaluator, items, attribute,
				  json_object_get(call->keywords, "default"));
	json_t *results = json_array();

	for (size_t i = 0; !*error && i < json_array_size(items); i++)
		json_array_append_new(
			results, apply_rest(call, filters, "filter", json_array_get(items, i)));
	return results;
}

json_t *jinja_select(const struct expr_call *call, GError **error)
{
	g_autoptr(json_t) items = subject_items(call);
	json_t *kept = json_array();

	for (size_t i = 0; !*error && i < json_array_size(items); i++) {
		json_t *item = json_array_get(items, i);
		g_autoptr(json_t) value = attribute_of(call->evaluator, item, call->args[1]);
		g_autoptr(json_t) answer = json_array_size(call->rest) && !*error
						   ? apply_rest(call, jinja_tests, "test", value)
						   : json_incref(value);

		if (python_is_true(call->evaluator, answer) == (*call->name == 's'))
			json_array_append(kept, item);
	}
	return kept;
}

/* Unlike that of CEP 39, it deals the items into a number of columns. */
json_t *jinja_slice(const struct expr_call *call, GError **error)
{
	g_autoptr(json_t) items = subject_items(call);
	json_int_t count = python_integer_argument(call, 1, 0);

	if (*error || !value_check_size((double)count * VALUE_OVERHEAD_BYTES, error))
		return NULL;
	if (count < 1)
		return or_null(fail(error, ERR_INVALID, "there must be 1 slice or more"));
	size_t least = json_array_size(items) / count, longer = json_array_size(items) % count;
	json_t *columns = json_array();

	for (size_t i = 0, next = 0; i < (size_t)count; i++) {
		json_t *column = json_array();

		while (json_array_size(column) < least + (i < longer))
			json_array_append(column, json_array_get(items, next++));
		if (i >= longer && call->args[2] && !json_is_null(call->args[2]))
			json_array_append(column, call->args[2]);
		json_array_append_new(columns, column);
	}
	return columns;
}
