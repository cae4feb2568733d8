#include "recipe/expr/calls.h"

#include "base/str.h"
#include "recipe/expr/python.h"

const struct expr_callable *callable_look_up(const struct expr_callable *table, const char *name)
{
	for (; table && table->name; table++)
		if (*table->name == *name && strcmp(table->name, name) == 0)
			return table;
	return NULL;
}

const struct expr_callable *callable_find(const struct expr_callable *table, const char *noun,
					  const char *name, GError **error)
{
	const struct expr_callable *callable = callable_look_up(table, name);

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
	fail_hint(error, "it takes %s", *all ? all : "none");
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

json_t *call_v1(struct evaluator *evaluator, const struct expr_callable *callable,
		const GArray *arguments)
{
	return call_with(evaluator, callable, arguments, false);
}

static bool has_undefined(const GArray *arguments)
{
	for (guint i = 0; i < arguments->len; i++)
		if (!argument_at(arguments, i)->binding.value)
			return true;
	return false;
}

/* If it is lenient, what cannot take an undefined value for an empty string is undefined too. */
json_t *call_builtin(struct evaluator *evaluator, const struct expr_callable *callable,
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
json_t *call_scope(struct evaluator *evaluator, const struct expr_callable *callable,
		   const GArray *arguments)
{
	g_autoptr(json_t) lent = call_with(evaluator, callable, arguments, false);

	return python_borrow(lent);
}

json_t *call_named(struct evaluator *evaluator, const struct expr_callable *table, const char *noun,
		   const char *name, const GArray *arguments)
{
	const struct expr_callable *callable = callable_find(table, noun, name, &evaluator->error);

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
	const struct expr_callable *own = callable_look_up(table, name);
	g_autofree char *dotted = own ? NULL : g_strconcat(".", name, NULL);
	const struct expr_callable *lent =
		own ? NULL : callable_look_up(evaluator->scope->functions, dotted);

	if (own || lent)
		return own ? call_builtin(evaluator, own, arguments)
			   : call_scope(evaluator, lent, arguments);
	if (table)
		return or_null(callable_find(table, "method", name, &evaluator->error));
	if (!evaluator->lenient)
		fail(&evaluator->error, ERR_NOT_FOUND, "%s has no method '%s'", value_type(subject),
		     name);
	return NULL;
}

json_t *call_text_method(const struct expr_call *call, const char *name)
{
	g_autoptr(GArray) arguments = arguments_new();
	bool replaces = str_equal(name, "replace");

	for (int i = 0; call->args[i]; i++) {
		g_autoptr(json_t) value = i == 0 || (replaces && i < 3)
						  ? python_text(call->evaluator, call->args[i])
						  : json_incref(call->args[i]);

		arguments_add(arguments, NULL, (struct binding){ value });
	}
	return call_method(call->evaluator, name, arguments);
}
