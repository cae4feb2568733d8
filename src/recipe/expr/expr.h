/* The expression language of recipes (CEP 39): a subset of Jinja, over JSON values. */
#pragma once

#include "base/json.h"

#define EXPR_MAX_DEPTH 200
#define EXPR_MAX_TOKENS 8192
#define EXPR_MAX_NODES 200000 /* of a whole template */
#define EXPR_MAX_VALUE_BYTES (4 << 20)
#define EXPR_BUDGET_BYTES (128 << 20) /* for all the values of one run */
#define EXPR_MAX_PARAMETERS 8

#define EXPR_FIRST (1U << 0)
#define EXPR_SECOND (1U << 1)
#define EXPR_THIRD (1U << 2)

enum expr_dialect {
	EXPR_V1,
	EXPR_JINJA,  /* Jinja2: Python's values, methods and operators */
	EXPR_PYTHON, /* a selector: the same without filters, and an unknown name is false */
};

struct expr_call {
	void *data; /* the scope's */
	const char *name;
	json_t *args[EXPR_MAX_PARAMETERS]; /* in the order of the parameters; NULL if not given */
	bool given[EXPR_MAX_PARAMETERS];
	json_t *rest, *keywords; /* a list and a map of the other arguments, if it is variadic */
	struct evaluator *evaluator;
};

/* A function, filter or test. A table of them ends with a zeroed entry. */
struct expr_callable {
	const char *name; /* "env.get" for an object's method, ".split" for any value's */
	json_t *(*run)(const struct expr_call *call, GError **error);
	unsigned required;
	const char *parameters[EXPR_MAX_PARAMETERS + 1];
	unsigned may_be_undefined; /* EXPR_FIRST, EXPR_SECOND: such an argument is then NULL */
	bool variadic;             /* not in EXPR_V1 */
};

struct expr_scope {
	json_t *(*variable)(void *data, const char *name); /* a new reference, or NULL */
	const struct expr_callable *functions;
	void *data;
	size_t *budget;    /* bytes that values may still take in all; bounds time and memory */
	const char *fault; /* after a failure, where in the text */
	enum expr_dialect dialect;
};

/*
 * Everything below fails with ERR_NOT_FOUND for an undefined variable, else with ERR_INVALID.
 * An expression is bare; a template is text with expressions between `${{` and `}}`.
 */
json_t *expr_evaluate(const char *expression, struct expr_scope *scope, GError **error);
char *template_expand(const char *template, struct expr_scope *scope, GError **error);

/*
 * Like template_expand, but a template that is one expression keeps that expression's type, and
 * `*whole` says so. A false conditional without `else` is then an error.
 */
json_t *template_evaluate(const char *template, struct expr_scope *scope, bool *whole,
			  GError **error);

/* A template again, in which only the expressions that call one of `functions` are expanded. */
char *template_expand_calls(const char *template, const char *const *functions,
			    struct expr_scope *scope, GError **error);

bool is_template(const char *text);

/* Told of each variable, and of each call with its first argument if that is a literal string. */
struct expr_visitor {
	void (*variable)(void *data, const char *name);
	void (*call)(void *data, const char *function, const char *argument);
	void *data;
	const char *fault;
};

/* Checks the syntax and visits every branch, evaluating nothing. The callbacks may be NULL. */
bool expr_scan(const char *expression, struct expr_visitor *visitor, GError **error);
bool template_scan(const char *template, struct expr_visitor *visitor, GError **error);

/* Takes `bytes` from a budget, or fails. */
bool expr_spend(size_t *budget, size_t bytes, GError **error);
