#include "base/str.h"
#include "recipe/expr/builtins.h"
#include "recipe/expr/python.h"

/* What a step of a template costs at least, so that the budget bounds its time as well. */
#define STEP_BYTES 64
#define MAX_VALUE_DEPTH 100
#define MAX_RECURSION 1000

static void refuse_undefined(struct evaluator *evaluator)
{
	const struct node *node = evaluator->undefined;
	GError **error = &evaluator->error;
	bool is_v1 = !evaluator->scope->dialect;
	int code = is_v1 ? ERR_INVALID : ERR_NOT_FOUND;

	evaluator->scope->fault = node->at;
	if (node->kind == NODE_VARIABLE)
		fail(error, ERR_NOT_FOUND, "undefined variable '%s'", node->name);
	else if (node->kind == NODE_CONDITION)
		fail(error, code, "the condition is false and there is no 'else'");
	else if (node->kind == NODE_INDEX && json_is_string(node_child(node, 1)->literal))
		fail(error, code, "there is no such item as '%s'",
		     json_string_value(node_child(node, 1)->literal));
	else if (node->kind == NODE_INDEX)
		fail(error, code, "there is no such item");
	else if (is_v1)
		fail(error, code, "'%s' was given an empty list", node->name);
	else
		fail(error, code, "'%s' gives no value here", node->name);
}

json_t *evaluator_use_undefined(struct evaluator *evaluator)
{
	if (evaluator->undefined->kind == NODE_CONDITION)
		return json_string("");
	if (!evaluator->lenient)
		refuse_undefined(evaluator);
	return NULL;
}

json_t *evaluate(struct evaluator *evaluator, const struct node *node)
{
	json_t *value = evaluate_optional(evaluator, node);

	return value || evaluator->error ? value : evaluator_use_undefined(evaluator);
}

bool evaluate_truth(struct evaluator *evaluator, const struct node *node)
{
	g_autoptr(json_t) value = evaluate(evaluator, node);

	return value && python_is_true(evaluator, value);
}

json_t *evaluate_sequence(struct evaluator *evaluator, const struct node *node)
{
	g_autoptr(json_t) value = evaluate(evaluator, node);
	json_t *items = value ? python_items(evaluator, value) : NULL;

	evaluator_blame(evaluator, node);
	return items;
}

/* Whether a lenient evaluation goes on with an empty string for an undefined child. */
static bool takes_blank(const struct node *node, const json_t *before)
{
	if (node->kind == NODE_OPERATOR)
		return *node->name == '~' ||
		       (*node->name == '%' && json_is_string(json_array_get(before, 0)));
	return node->kind == NODE_LIST || node->kind == NODE_TUPLE || node->kind == NODE_MAP;
}

static json_t *evaluate_children(struct evaluator *evaluator, const struct node *node)
{
	g_autoptr(json_t) values = json_array();

	for (guint i = 0; i < node->children->len; i++) {
		json_t *value = evaluate(evaluator, node_child(node, i));

		if (!value && (evaluator->error || !takes_blank(node, values)))
			return NULL;
		json_array_append_new(values, value ? value : json_string(""));
	}
	return evaluator_weigh_again(evaluator, values) ? g_steal_pointer(&values) : NULL;
}

static json_t *make_map(struct evaluator *evaluator, const json_t *keys_and_values)
{
	json_t *map = json_object();

	for (size_t i = 0; i < json_array_size(keys_and_values); i += 2)
		python_set(evaluator, map, json_array_get(keys_and_values, i),
			   json_array_get(keys_and_values, i + 1));
	return map;
}

/* The nodes that need all of their children. */
static json_t *evaluate_operation(struct evaluator *evaluator, const struct node *node)
{
	g_autoptr(json_t) operands = evaluate_children(evaluator, node);
	const json_t *first = json_array_get(operands, 0), *second = json_array_get(operands, 1);

	if (!operands)
		return NULL;
	evaluator->undefined = node;
	switch (node->kind) {
	case NODE_MAP:
		return make_map(evaluator, operands);
	case NODE_TUPLE:
		return python_tuple(evaluator, g_steal_pointer(&operands));
	case NODE_OPERATOR:
		if (evaluator->scope->dialect)
			return python_operate(evaluator, node->name, first, second);
		return operator_apply(node->name, first, second, &evaluator->error);
	case NODE_INDEX:
		return evaluator->scope->dialect ? python_index(evaluator, first, second)
						 : operator_index(first, second);
	case NODE_SLICE:
		return python_like(evaluator, first,
				   operator_slice(first, second, json_array_get(operands, 2),
						  json_array_get(operands, 3), &evaluator->error));
	default:
		return g_steal_pointer(&operands);
	}
}

static json_t *evaluate_logic(struct evaluator *evaluator, const struct node *node)
{
	g_autoptr(json_t) left = evaluate(evaluator, node_child(node, 0));

	if (evaluator->error ||
	    (left && python_is_true(evaluator, left)) == str_equal(node->name, "or"))
		return g_steal_pointer(&left);
	return evaluate_optional(evaluator, node_child(node, 1));
}

static json_t *evaluate_condition(struct evaluator *evaluator, const struct node *node)
{
	const struct node *branch =
		node_child(node, evaluate_truth(evaluator, node_child(node, 1)) ? 0 : 2);

	evaluator->undefined = node;
	return !evaluator->error && branch ? evaluate_optional(evaluator, branch) : NULL;
}

static json_t *evaluate_variable(struct evaluator *evaluator, const struct node *node)
{
	struct expr_scope *scope = evaluator->scope;
	const struct binding *binding = frame_find(evaluator->frame, node->name);

	evaluator->undefined = binding && binding->undefined ? binding->undefined : node;
	if (binding)
		return json_incref(binding->value);
	if (!scope->dialect)
		return scope->variable(scope->data, node->name);
	return python_global(evaluator, node->name) ?: function_value(evaluator, node->name);
}

/* An undefined value equals only another, and has no order. */
static json_t *evaluate_chain(struct evaluator *evaluator, const struct node *node)
{
	g_autoptr(json_t) left = evaluate(evaluator, node_child(node_child(node, 0), 0));
	bool holds = true;

	for (guint i = 0; holds && !evaluator->error && i < node->children->len; i++) {
		const struct node *link = node_child(node, i);
		g_autoptr(json_t) before = g_steal_pointer(&left);

		left = evaluate(evaluator, node_child(link, link->children->len - 1));
		if (evaluator->error || !evaluator_weigh_again(evaluator, before))
			return NULL;
		if (before && left)
			holds = python_compares(evaluator, link->name, before, left);
		else if (g_str_has_suffix(link->name, "in"))
			holds = *link->name == 'n';
		else
			holds = str_equal(link->name, before || left ? "!=" : "==");
	}
	return json_boolean(holds);
}

static json_t *dispatch(struct evaluator *evaluator, const struct node *node)
{
	switch (node->kind) {
	case NODE_LITERAL:
		return json_incref(node->literal);
	case NODE_VARIABLE:
		return evaluate_variable(evaluator, node);
	case NODE_NOT:
		return json_boolean(!evaluate_truth(evaluator, node_child(node, 0)));
	case NODE_CHAIN:
		return evaluate_chain(evaluator, node);
	case NODE_CAPTURE:
	case NODE_MACRO:
	case NODE_MODULE:
		return statement_value(evaluator, node);
	case NODE_LOGIC:
		return evaluate_logic(evaluator, node);
	case NODE_CONDITION:
		return evaluate_condition(evaluator, node);
	case NODE_FUNCTION:
	case NODE_FILTER:
	case NODE_TEST:
		return evaluate_call(evaluator, node);
	default:
		return evaluate_operation(evaluator, node);
	}
}

bool expr_spend(size_t *budget, size_t bytes, GError **error)
{
	if (bytes > *budget)
		return fail(error, ERR_INVALID,
			    "all outputs and variants together are larger than the limit of %d MiB",
			    EXPR_BUDGET_BYTES >> 20);
	*budget -= bytes;
	return true;
}

bool evaluator_spend(struct evaluator *evaluator, size_t bytes)
{
	if (!evaluator->scope->dialect)
		return expr_spend(evaluator->scope->budget, bytes + 8, &evaluator->error);
	if (expr_spend(evaluator->scope->budget, bytes + STEP_BYTES, NULL))
		return true;
	return fail(&evaluator->error, ERR_INVALID,
		    "the template's values together are larger than the limit of %d MiB",
		    EXPR_BUDGET_BYTES >> 20);
}

bool evaluator_weigh(struct evaluator *evaluator, const json_t *value, bool exists)
{
	size_t weight = value_weight_within(value, EXPR_MAX_VALUE_BYTES,
					    evaluator->scope->dialect ? MAX_VALUE_DEPTH : UINT_MAX);

	if (weight >= VALUE_TOO_DEEP)
		return fail(&evaluator->error, ERR_INVALID,
			    "lists and maps nest deeper than the limit of %d", MAX_VALUE_DEPTH);
	size_t cost = !exists ? weight - VALUE_OVERHEAD_BYTES
			      : weight / (evaluator->scope->dialect ? 16 : VALUE_OVERHEAD_BYTES);

	return value_check_size((double)weight, &evaluator->error) &&
	       evaluator_spend(evaluator, cost);
}

bool evaluator_weigh_again(struct evaluator *evaluator, const json_t *value)
{
	return !evaluator->has_mutated || evaluator_weigh(evaluator, value, true);
}

bool evaluator_descend(struct evaluator *evaluator)
{
	return ++evaluator->depth <= MAX_RECURSION ||
	       fail(&evaluator->error, ERR_INVALID,
		    "macros or templates call each other deeper than the limit");
}

void evaluator_blame(struct evaluator *evaluator, const struct node *node)
{
	if (evaluator->error && !evaluator->scope->fault)
		evaluator->scope->fault = node->at;
}

/* A map that exists anyway, as a loaded file does, costs only the time to weigh it. */
static bool exists_anyway(const struct evaluator *evaluator, const json_t *value)
{
	return (json_is_object(value) || (evaluator->scope->dialect && json_is_array(value))) &&
	       value->refcount > 1;
}

json_t *evaluate_optional(struct evaluator *evaluator, const struct node *node)
{
	g_autoptr(json_t) value = evaluator_descend(evaluator) ? dispatch(evaluator, node) : NULL;

	evaluator->depth--;
	if (!evaluator->error && evaluator_weigh(evaluator, value, exists_anyway(evaluator, value)))
		return g_steal_pointer(&value);
	evaluator_blame(evaluator, node);
	return NULL;
}

json_t *node_evaluate(const struct node *node, struct expr_scope *scope, bool blank, GError **error)
{
	g_auto(Evaluator) evaluator = { scope };

	scope->fault = NULL;
	g_autoptr(json_t) value = (blank ? evaluate : evaluate_optional)(&evaluator, node);

	if (!value && !evaluator.error)
		refuse_undefined(&evaluator);
	if (!value)
		return or_null(fail_with(error, &evaluator.error));
	return evaluator.has_mutated ? json_deep_copy(value) : g_steal_pointer(&value);
}
