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

static bool bind_arguments(struct evaluator *evaluator, const struct node *node,
			   const struct expr_callable *callable, struct expr_call *call)
{
	GError **error = &evaluator->error;
	const struct node *undefined = node;

	for (guint i = 0; i < node->children->len; i++) {
		const struct node *argument = node_child(node, i);
		int slot = claim_slot(callable, call, argument->keyword, i, error);

		if (slot < 0)
			return false;
		call->args[slot] = callable->may_be_undefined & 1U << slot
					   ? evaluate_optional(evaluator, argument)
					   : evaluate(evaluator, argument);
		if (*error)
			return false;
		if (!call->args[slot])
			undefined = evaluator->undefined;
	}
	evaluator->undefined = undefined;
	return check_required(callable, call, error);
}

static json_t *call_v1(struct evaluator *evaluator, const struct node *node,
		       const struct expr_callable *table, const char *noun)
{
	const struct expr_callable *callable =
		find_callable(table, noun, node->name, &evaluator->error);
	struct expr_call call = { evaluator->scope->data, node->name };
	json_t *result = NULL;

	if (callable && bind_arguments(evaluator, node, callable, &call))
		result = callable->run(&call, &evaluator->error);
	clear_call(&call);
	return result;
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
	return !evaluator->error;
}

static bool is_extra(const struct expr_callable *callable, const char *keyword, guint position)
{
	return callable->variadic &&
	       (keyword || position >= g_strv_length((char **)callable->parameters));
}

/* False without an error if the argument makes the whole call undefined. */
static bool bind_value(struct expr_call *call, const struct expr_callable *callable,
		       const struct argument *argument, guint position)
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
	    !(value = evaluator_use_undefined(evaluator)))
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
			 const GArray *arguments)
{
	struct expr_call call = { evaluator->scope->data, callable->name, .evaluator = evaluator };
	json_t *result = NULL;
	bool bound = true;

	if (callable->variadic) {
		call.rest = json_array();
		call.keywords = json_object();
	}
	for (guint i = 0; bound && i < arguments->len; i++)
		bound = bind_value(&call, callable, argument_at(arguments, i), i);
	if (bound && check_required(callable, &call, &evaluator->error))
		result = callable->run(&call, &evaluator->error);
	clear_call(&call);
	return result;
}

/* What the scope's functions return is the scope's, like its variables. */
static json_t *call_scope(struct evaluator *evaluator, const struct expr_callable *callable,
			  const GArray *arguments)
{
	g_autoptr(json_t) lent = call_with(evaluator, callable, arguments);

	return python_borrow(lent);
}

json_t *call_named(struct evaluator *evaluator, enum node_kind kind, const char *name,
		   const GArray *arguments)
{
	const struct expr_callable *callable =
		kind == NODE_FILTER
			? find_callable(jinja_filters, "filter", name, &evaluator->error)
			: find_callable(jinja_tests, "test", name, &evaluator->error);

	return callable ? call_with(evaluator, callable, arguments) : NULL;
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
		return own ? call_with(evaluator, own, arguments)
			   : call_scope(evaluator, lent, arguments);
	if (table)
		return or_null(find_callable(table, "method", name, &evaluator->error));
	return or_null(fail(&evaluator->error, ERR_INVALID, "%s has no method '%s'",
			    value_type(subject), name));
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
	evaluator->undefined = node;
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
	const void *macro = binding && python_kind(evaluator, binding->value) == KIND_MACRO
				    ? python_data(evaluator, binding->value)
				    : NULL;
	const struct expr_callable *lent = look_up(scope->functions, node->name);
	const struct expr_callable *own = look_up(
		scope->dialect == EXPR_PYTHON ? python_functions : jinja_functions, node->name);

	evaluator->undefined = node;
	if (!macro && !lent && !own && evaluator->lenient)
		return NULL;
	if (!macro && !lent && !own)
		return or_null(
			find_callable(scope->functions, "function", node->name, &evaluator->error));
	if (!collect_arguments(evaluator, node, 0, arguments))
		return NULL;
	evaluator->undefined = node;
	if (macro)
		return macro_call(evaluator, macro, arguments);
	return lent ? call_scope(evaluator, lent, arguments) : call_with(evaluator, own, arguments);
}

static json_t *call_python(struct evaluator *evaluator, const struct node *node)
{
	g_autoptr(GArray) arguments = arguments_new();

	if (node->kind == NODE_FUNCTION)
		return *node->name == '.' ? evaluate_member_call(evaluator, node, arguments)
					  : evaluate_function(evaluator, node, arguments);
	if (!collect_arguments(evaluator, node, 0, arguments))
		return NULL;
	evaluator->undefined = node;
	return call_named(evaluator, node->kind, node->name, arguments);
}

json_t *evaluate_call(struct evaluator *evaluator, const struct node *node)
{
	if (evaluator->scope->dialect)
		return call_python(evaluator, node);
	if (node->kind == NODE_FUNCTION)
		return call_v1(evaluator, node, evaluator->scope->functions, "function");
	return node->kind == NODE_FILTER ? call_v1(evaluator, node, expr_filters, "filter")
					 : call_v1(evaluator, node, expr_tests, "test");
}
