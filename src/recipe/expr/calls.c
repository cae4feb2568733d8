#include "base/str.h"
#include "recipe/expr/builtins.h"
#include "recipe/expr/python.h"

static const struct expr_callable *look_up(const struct expr_callable *table, const char *name)
{
	for (; table && table->name; table++)
		if (*table->name == *name && strcmp(table->name, name) == 0)
			return table;
	return NULL;
}

static const struct expr_callable *find_callable(const struct expr_callable *table,
						 const char *noun, const char *name, GError **error)
{
	const struct expr_callable *callable = look_up(table, name);

	if (callable)
		return callable;
	if (*name == '.') {
		fail(error, ERR_INVALID, "values have no methods such as '%s()'", name);
		return or_null(fail_hint(error, "use a filter, as in `version | split(\".\")`"));
	}
	g_autoptr(GPtrArray) names = strings_new();

	for (; table && table->name; table++)
		strings_add(names, table->name);
	const char *nearest = str_nearest(name, strings_vector(names));
	g_autofree char *all = strings_join(names, ", ");

	fail(error, ERR_INVALID, "unknown %s '%s'", noun, name);
	return or_null(nearest ? fail_hint(error, "did you mean '%s'?", nearest)
			       : fail_hint(error, "the %ss are %s", noun, all));
}

/* The parameter that a call's argument number `position` is for, or -1. */
static int find_parameter(const struct expr_callable *callable, const char *keyword, guint position,
			  GError **error)
{
	guint count = g_strv_length((char **)callable->parameters);

	for (guint i = 0; i < count; i++)
		if (keyword ? str_equal(callable->parameters[i], keyword) : i == position)
			return (int)i;
	g_autofree char *all = g_strjoinv(", ", (char **)callable->parameters);

	if (keyword)
		fail(error, ERR_INVALID, "'%s' has no argument '%s'", callable->name, keyword);
	else
		fail(error, ERR_INVALID, "too many arguments for '%s'", callable->name);
	fail_hint(error, "it takes %s", all);
	return -1;
}

static int claim_slot(const struct expr_callable *callable, struct expr_call *call,
		      const char *keyword, guint position, GError **error)
{
	int slot = find_parameter(callable, keyword, position, error);

	if (slot >= 0 && call->given[slot]) {
		fail(error, ERR_INVALID, "'%s' is given twice", callable->parameters[slot]);
		return -1;
	}
	if (slot >= 0)
		call->given[slot] = true;
	return slot;
}

static bool check_required(const struct expr_callable *callable, const struct expr_call *call,
			   GError **error)
{
	for (unsigned slot = 0; slot < callable->required; slot++)
		if (!call->given[slot])
			return fail(error, ERR_INVALID, "'%s' needs the argument '%s'",
				    callable->name, callable->parameters[slot]);
	return true;
}

static void clear_call(struct expr_call *call)
{
	for (size_t i = 0; i < EXPR_MAX_PARAMETERS; i++)
		json_decref(call->args[i]);
	json_decref(call->rest);
	json_decref(call->keywords);
}

static void clear_argument(gpointer data)
{
	struct argument *argument = data;

	g_free(argument->keyword);
	json_decref(argument->binding.value);
}

GArray *arguments_new(void)
{
	GArray *arguments = g_array_new(false, false, sizeof(struct argument));

	g_array_set_clear_func(arguments, clear_argument);
	return arguments;
}

void arguments_add(GArray *arguments, const char *keyword, struct binding binding)
{
	struct argument argument = { g_strdup(keyword), binding };

	json_incref(binding.value);
	g_array_append_val(arguments, argument);
}

void arguments_spread(GArray *arguments, const json_t *values)
{
	const char *key;
	json_t *value;
	size_t i;

	json_array_foreach(values, i, value)
		arguments_add(arguments, NULL, (struct binding){ value });
	json_object_foreach((json_t *)values, key, value)
		arguments_add(arguments, key, (struct binding){ value });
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

static bool is_extra(const struct expr_callable *callable, const char *keyword, guint position)
{
	return callable->variadic &&
	       (keyword || position >= g_strv_length((char **)callable->parameters));
}

/* What an undefined argument counts as. NULL makes the whole call undefined, or is a failure. */
static json_t *stand_in(struct evaluator *evaluator, bool is_builtin)
{
	return evaluator->lenient && is_builtin ? json_string("")
						: evaluator_use_undefined(evaluator);
}

static bool bind_value(struct expr_call *call, const struct expr_callable *callable,
		       const struct argument *argument, guint position, bool is_builtin)
{
	struct evaluator *evaluator = call->evaluator;
	bool extra = is_extra(callable, argument->keyword, position);
	int slot =
		extra ? EXPR_MAX_PARAMETERS
		      : claim_slot(callable, call, argument->keyword, position, &evaluator->error);

	if (slot < 0)
		return false;
	json_t *value = json_incref(argument->binding.value);

	if (!value && argument->binding.undefined)
		evaluator->undefined = argument->binding.undefined;
	if (!value && !(callable->may_be_undefined & 1U << slot) &&
	    !(value = stand_in(evaluator, is_builtin)))
		return false;
	if (!extra)
		call->args[slot] = value;
	else if (argument->keyword)
		json_object_set_new(call->keywords, argument->keyword, value);
	else
		json_array_append_new(call->rest, value);
	return true;
}

static json_t *call_with(struct evaluator *evaluator, const struct expr_callable *callable,
			 const GArray *arguments, bool is_builtin)
{
	struct expr_call call = { evaluator->scope->data, callable->name, .evaluator = evaluator };
	json_t *result = NULL;
	bool bound = true;

	if (callable->variadic) {
		call.rest = json_array();
		call.keywords = json_object();
	}
	for (guint i = 0; bound && i < arguments->len; i++)
		bound = bind_value(&call, callable, argument_at(arguments, i), i, is_builtin);
	if (bound && check_required(callable, &call, &evaluator->error))
		result = callable->run(&call, &evaluator->error);
	clear_call(&call);
	return result;
}

static bool has_undefined(const GArray *arguments)
{
	for (guint i = 0; i < arguments->len; i++)
		if (!argument_at(arguments, i)->binding.value)
			return true;
	return false;
}

/* If it is lenient, what cannot take an undefined value for an empty string is undefined too. */
static json_t *call_builtin(struct evaluator *evaluator, const struct expr_callable *callable,
			    const GArray *arguments)
{
	json_t *result = call_with(evaluator, callable, arguments, true);

	if (!evaluator->error || !evaluator->lenient || !has_undefined(arguments))
		return result;
	json_decref(result);
	g_clear_error(&evaluator->error);
	return NULL;
}

/* What the scope's functions return is the scope's, like its variables. */
static json_t *call_scope(struct evaluator *evaluator, const struct expr_callable *callable,
			  const GArray *arguments)
{
	g_autoptr(json_t) lent = call_with(evaluator, callable, arguments, false);

	return python_borrow(lent);
}

json_t *call_named(struct evaluator *evaluator, enum node_kind kind, const char *name,
		   const GArray *arguments)
{
	const struct expr_callable *callable =
		kind == NODE_FILTER
			? find_callable(jinja_filters, "filter", name, &evaluator->error)
			: find_callable(jinja_tests, "test", name, &evaluator->error);

	return callable ? call_builtin(evaluator, callable, arguments) : NULL;
}

static const struct expr_callable *methods_of(const struct evaluator *evaluator,
					      const json_t *subject)
{
	if (json_is_string(subject))
		return python_string_methods;
	if (json_is_array(subject))
		return python_list_methods;
	if (python_kind(evaluator, subject) == KIND_LOOP)
		return jinja_loop_methods;
	return json_is_object(subject) ? python_map_methods : NULL;
}

json_t *call_method(struct evaluator *evaluator, const char *name, const GArray *arguments)
{
	const json_t *subject = argument_at(arguments, 0)->binding.value;
	const struct expr_callable *table = methods_of(evaluator, subject);
	const struct expr_callable *own = look_up(table, name);
	g_autofree char *dotted = own ? NULL : g_strconcat(".", name, NULL);
	const struct expr_callable *lent =
		own ? NULL : look_up(evaluator->scope->functions, dotted);

	if (own || lent)
		return own ? call_builtin(evaluator, own, arguments)
			   : call_scope(evaluator, lent, arguments);
	if (table)
		return or_null(find_callable(table, "method", name, &evaluator->error));
	if (!evaluator->lenient)
		fail(&evaluator->error, ERR_NOT_FOUND, "%s has no method '%s'", value_type(subject),
		     name);
	return NULL;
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
			? look_up(evaluator->scope->functions, node->path)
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
	return macro ? macro_call(evaluator, macro, arguments)
		     : call_method(evaluator, node->name + 1, arguments);
}

static json_t *evaluate_function(struct evaluator *evaluator, const struct node *node,
				 GArray *arguments)
{
	const struct expr_scope *scope = evaluator->scope;
	const struct binding *binding = frame_find(evaluator->frame, node->name);
	enum python_kind kind = python_kind(evaluator, binding ? binding->value : NULL);
	const void *bound = kind >= KIND_MACRO ? python_data(evaluator, binding->value) : NULL;
	const struct expr_callable *lent =
		kind == KIND_FUNCTION ? bound : look_up(scope->functions, node->name);
	const struct expr_callable *own = look_up(
		scope->dialect == EXPR_PYTHON ? python_functions : jinja_functions, node->name);

	if (!bound && !lent && !own)
		return or_null(
			find_callable(scope->functions, "function", node->name, &evaluator->error));
	if (!collect_arguments(evaluator, node, 0, arguments))
		return NULL;
	if (kind == KIND_MACRO)
		return macro_call(evaluator, bound, arguments);
	return lent ? call_scope(evaluator, lent, arguments)
		    : call_builtin(evaluator, own, arguments);
}

json_t *function_value(struct evaluator *evaluator, const char *name)
{
	const struct expr_callable *function = look_up(evaluator->scope->functions, name);

	return function ? python_mark(evaluator, json_object(), KIND_FUNCTION, (void *)function,
				      NULL)
			: NULL;
}

static json_t *evaluate_v1_call(struct evaluator *evaluator, const struct node *node,
				GArray *arguments)
{
	GError **error = &evaluator->error;
	const struct expr_callable *callable =
		node->kind == NODE_FUNCTION
			? find_callable(evaluator->scope->functions, "function", node->name, error)
		: node->kind == NODE_FILTER
			? find_callable(expr_filters, "filter", node->name, error)
			: find_callable(expr_tests, "test", node->name, error);

	return callable && collect_arguments(evaluator, node, 0, arguments)
		       ? call_with(evaluator, callable, arguments, false)
		       : NULL;
}

json_t *evaluate_call(struct evaluator *evaluator, const struct node *node)
{
	g_autoptr(GArray) arguments = arguments_new();

	if (!evaluator->scope->dialect)
		return evaluate_v1_call(evaluator, node, arguments);
	if (node->kind == NODE_FUNCTION)
		return *node->name == '.' ? evaluate_member_call(evaluator, node, arguments)
					  : evaluate_function(evaluator, node, arguments);
	return collect_arguments(evaluator, node, 0, arguments)
		       ? call_named(evaluator, node->kind, node->name, arguments)
		       : NULL;
}
