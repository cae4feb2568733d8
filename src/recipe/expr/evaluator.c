#include "recipe/expr/evaluator.h"

#include "recipe/expr/value.h"

/* What a step of a template costs at least, so that the budget bounds its time as well. */
#define STEP_BYTES 64
#define MAX_VALUE_DEPTH 100
#define MAX_RECURSION 1000

void evaluator_refuse_undefined(struct evaluator *evaluator)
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
		evaluator_refuse_undefined(evaluator);
	return NULL;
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
