/* Finds a function, filter, test or method, and gives it its arguments. */
#pragma once

#include "recipe/expr/frames.h"

/* The evaluated arguments of a call are an array of these, the subject first. */
struct argument {
	char *keyword;
	struct binding binding;
};

GArray *arguments_new(void);
void arguments_add(GArray *arguments, const char *keyword, struct binding binding);

/* Adds a list's items by position, or a map's by name. */
void arguments_spread(GArray *arguments, const json_t *values);

static inline const struct argument *argument_at(const GArray *arguments, guint index)
{
	return &g_array_index(arguments, struct argument, index);
}

/* NULL if the table lacks it. The second then fails, with a hint. */
const struct expr_callable *callable_look_up(const struct expr_callable *table, const char *name);
const struct expr_callable *callable_find(const struct expr_callable *table, const char *noun,
					  const char *name, GError **error);

/* Any callable of EXPR_V1; and in the other dialects one of the language's, or of the scope's. */
json_t *call_v1(struct evaluator *evaluator, const struct expr_callable *callable,
		const GArray *arguments);
json_t *call_builtin(struct evaluator *evaluator, const struct expr_callable *callable,
		     const GArray *arguments);
json_t *call_scope(struct evaluator *evaluator, const struct expr_callable *callable,
		   const GArray *arguments);

/* Finds one of Jinja's filters or tests, and calls it. */
json_t *call_named(struct evaluator *evaluator, const struct expr_callable *table, const char *noun,
		   const char *name, const GArray *arguments);
json_t *call_method(struct evaluator *evaluator, const char *name, const GArray *arguments);

/* A string method, for a filter or test that applies it to the text of any value. */
json_t *call_text_method(const struct expr_call *call, const char *name);
