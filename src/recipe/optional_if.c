#include "recipe/optional_if.h"

#include "base/json_places.h"
#include "base/report.h"
#include "base/str.h"
#include "recipe/expr/value.h"
#include "recipe/v1/lower.h"

/* A new array. */
static json_t *conditions_of(const struct output *output)
{
	json_t *value =
		json_object_get(json_object_get(output->recipe->extra, "pkgtool"), "optional_if");

	return json_is_array(value) ? json_incref(value) : json_pack("[O*]", value);
}

struct name_search {
	struct expr_scope *scope;
	char *unknown;
};

static void note_if_unknown(void *data, const char *name)
{
	struct name_search *search = data;
	g_autoptr(json_t) value = search->scope->variable(search->scope->data, name);

	if (!value && !search->unknown)
		search->unknown = g_strdup(name);
}

/* The first name in a condition that has no value for the output, or NULL. */
static char *find_unknown_name(const struct output *output, const char *text)
{
	size_t budget = EXPR_BUDGET_BYTES;
	struct scope scope = scope_of_output(output, &budget);
	struct expr_scope expressions = scope_for_expressions(&scope);
	struct name_search search = { &expressions };

	/* Evaluating it will tell of a syntax error. */
	if (!expr_scan(text, &(struct expr_visitor){ note_if_unknown, .data = &search }, NULL))
		g_clear_pointer(&search.unknown, g_free);
	return search.unknown;
}

static bool evaluate(const struct output *output, const json_t *condition, bool *holds,
		     GError **error)
{
	struct yaml_node node = { .where = json_places_find(output->recipe->places, condition),
				  .text = (char *)json_string_value(condition) };
	size_t budget = EXPR_BUDGET_BYTES;
	struct scope scope = scope_of_output(output, &budget);

	*holds = json_is_true(condition);
	if (json_is_boolean(condition) || json_is_null(condition))
		return true;
	if (!node.text)
		return fail_at(error, node.where,
			       "optional_if takes a condition, or a list of them");
	g_autofree char *unknown = find_unknown_name(output, node.text);

	return unknown || scope_condition(&scope, &node, holds, error);
}

bool optional_if_evaluate(const struct output *output, bool *holds, GError **error)
{
	g_autoptr(json_t) conditions = conditions_of(output);

	*holds = false;
	for (size_t i = 0; !*holds && i < json_array_size(conditions); i++)
		if (!evaluate(output, json_array_get(conditions, i), holds, error))
			return false;
	return true;
}

static void note_conditions(const struct output *output, struct text_map *faults)
{
	g_autoptr(json_t) conditions = conditions_of(output);

	for (size_t i = 0; i < json_array_size(conditions); i++) {
		const char *text = json_string_value(json_array_get(conditions, i));

		if (text && !str_equal(text_map_get(faults, text), ""))
			text_map_take(faults, text,
				      find_unknown_name(output, text) ?: g_strdup(""));
	}
}

void optional_if_warn_of_unknown_names(const GPtrArray *outputs)
{
	g_autoptr(TextMap) faults = text_map_new(); /* "" once an output knows all the names */

	for (guint i = 0; i < outputs->len; i++)
		note_conditions(outputs->pdata[i], faults);
	for (guint i = 0; i < faults->pairs->len; i++) {
		const struct text_pair *fault = faults->pairs->pdata[i];

		if (*fault->value)
			report_warning("`optional_if: %s` holds for no output, as none that has it "
				       "uses the variant key '%s'",
				       fault->key, fault->value);
	}
}
