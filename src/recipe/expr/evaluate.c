#include "recipe/expr/evaluate.h"

#include "base/str.h"
#include "recipe/expr/builtins.h"
#include "recipe/expr/calls.h"
#include "recipe/expr/python.h"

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

/* One of the scope's functions as a value, or NULL. */
static json_t *function_value(struct evaluator *evaluator, const char *name)
{
	const struct expr_callable *function = callable_look_up(evaluator->scope->functions, name);

	return function ? python_mark(evaluator, json_object(), KIND_FUNCTION, (void *)function,
				      NULL)
			: NULL;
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

static void collect_argument(struct evaluator *evaluator, const struct node *node,
			     GArray *arguments)
{
	bool spreads = node->keyword && *node->keyword == '*',
	     is_map = str_equal(node->keyword, "**");
	g_autoptr(json_t) value = spreads && !is_map ? evaluate_sequence(evaluator, node)
						     : evaluate_optional(evaluator, node);

	if (!spreads || !value)
		arguments_add(arguments, spreads ? NULL : node->keyword,
			      (struct binding){ value, value ? NULL : evaluator->undefined });
	else if (is_map && !json_is_object(value))
		python_refuse(evaluator, "a map after '**'", value);
	else
		arguments_spread(arguments, value);
}

static bool collect_arguments(struct evaluator *evaluator, const struct node *node, guint first,
			      GArray *arguments)
{
	for (guint i = first; !evaluator->error && i < node->children->len; i++)
		collect_argument(evaluator, node_child(node, i), arguments);
	for (guint i = 0; !evaluator->error && i < arguments->len; i++)
		evaluator_weigh_again(evaluator, argument_at(arguments, i)->binding.value);
	evaluator->undefined = node;
	return !evaluator->error;
}

static const char *root_name(const struct node *node)
{
	while (node->kind != NODE_VARIABLE)
		node = node_child(node, 0);
	return node->name;
}

/* `a.b(...)`: one of the scope's functions, a macro of a module, or a method. */
static json_t *evaluate_member_call(struct evaluator *evaluator, const struct node *node,
				    GArray *arguments)
{
	const struct expr_callable *function =
		node->path && !frame_find(evaluator->frame, root_name(node))
			? callable_look_up(evaluator->scope->functions, node->path)
			: NULL;
	g_autoptr(json_t) subject = function ? NULL : evaluate(evaluator, node_child(node, 0));
	const json_t *member = json_object_get(subject, node->name + 1);
	bool is_macro = python_kind(evaluator, member) == KIND_MACRO;
	const void *macro = is_macro ? python_data(evaluator, member) : NULL;

	if (subject && !macro)
		arguments_add(arguments, NULL, (struct binding){ subject });
	if ((!function && !subject) || !collect_arguments(evaluator, node, 1, arguments))
		return NULL;
	if (function)
		return call_scope(evaluator, function, arguments);
	return macro ? evaluator->call_macro(evaluator, macro, arguments)
		     : call_method(evaluator, node->name + 1, arguments);
}

/* In a template it is undefined, like a variable that is not set. */
static json_t *unknown_function(struct evaluator *evaluator, const struct node *node)
{
	bool in_template = evaluator->scope->dialect == EXPR_JINJA;

	evaluator->undefined = node;
	if (evaluator->lenient)
		return NULL;
	callable_find(in_template ? evaluator->scope->functions : python_functions, "function",
		      node->name, &evaluator->error);
	if (in_template)
		fail_as(&evaluator->error, ERR_NOT_FOUND);
	return NULL;
}

static json_t *evaluate_function(struct evaluator *evaluator, const struct node *node,
				 GArray *arguments)
{
	const struct expr_scope *scope = evaluator->scope;
	const struct binding *binding = frame_find(evaluator->frame, node->name);
	enum python_kind kind = python_kind(evaluator, binding ? binding->value : NULL);
	const void *bound = kind >= KIND_MACRO ? python_data(evaluator, binding->value) : NULL;
	const struct expr_callable *lent =
		kind == KIND_FUNCTION ? bound : callable_look_up(scope->functions, node->name);
	const struct expr_callable *own = callable_look_up(
		scope->dialect == EXPR_PYTHON ? python_functions : jinja_functions, node->name);

	if (!bound && !lent && !own)
		return unknown_function(evaluator, node);
	if (!collect_arguments(evaluator, node, 0, arguments))
		return NULL;
	if (kind == KIND_MACRO)
		return evaluator->call_macro(evaluator, bound, arguments);
	return lent ? call_scope(evaluator, lent, arguments)
		    : call_builtin(evaluator, own, arguments);
}

static json_t *evaluate_v1_call(struct evaluator *evaluator, const struct node *node,
				GArray *arguments)
{
	GError **error = &evaluator->error;
	const struct expr_callable *callable =
		node->kind == NODE_FUNCTION
			? callable_find(evaluator->scope->functions, "function", node->name, error)
		: node->kind == NODE_FILTER
			? callable_find(expr_filters, "filter", node->name, error)
			: callable_find(expr_tests, "test", node->name, error);

	return callable && collect_arguments(evaluator, node, 0, arguments)
		       ? call_v1(evaluator, callable, arguments)
		       : NULL;
}

static json_t *evaluate_call(struct evaluator *evaluator, const struct node *node)
{
	g_autoptr(GArray) arguments = arguments_new();

	if (!evaluator->scope->dialect)
		return evaluate_v1_call(evaluator, node, arguments);
	if (node->kind == NODE_FUNCTION)
		return *node->name == '.' ? evaluate_member_call(evaluator, node, arguments)
					  : evaluate_function(evaluator, node, arguments);
	return collect_arguments(evaluator, node, 0, arguments)
		       ? call_named(evaluator,
				    node->kind == NODE_FILTER ? jinja_filters : jinja_tests,
				    node->kind == NODE_FILTER ? "filter" : "test", node->name,
				    arguments)
		       : NULL;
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
		return evaluator->statement_value(evaluator, node);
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
		evaluator_refuse_undefined(&evaluator);
	if (!value)
		return or_null(fail_with(error, &evaluator.error));
	return evaluator.has_mutated ? json_deep_copy(value) : g_steal_pointer(&value);
}
