/* The operators, filters and tests of the language. */
#pragma once

#include "recipe/expr/expr.h"

extern const struct expr_callable expr_filters[];
extern const struct expr_callable expr_tests[];

/* Whether a text starts with another if the callable has "start" in its name, else ends with it. */
json_t *expr_test_affix(const struct expr_call *call, GError **error);

/* The filters and tests that all dialects share. */
json_t *expr_abs(const struct expr_call *call, GError **error);
json_t *expr_batch(const struct expr_call *call, GError **error);
json_t *expr_case(const struct expr_call *call, GError **error); /* lower and upper */
json_t *expr_default(const struct expr_call *call, GError **error);
json_t *expr_replace(const struct expr_call *call, GError **error);
json_t *expr_reverse(const struct expr_call *call, GError **error);
json_t *expr_split(const struct expr_call *call, GError **error);
json_t *expr_strip(const struct expr_call *call, GError **error); /* also lstrip and rstrip */
json_t *expr_test_defined(const struct expr_call *call, GError **error);
json_t *expr_test_type(const struct expr_call *call, GError **error);

/* The operator that a test such as `ge` stands for. Any other name is its own. */
const char *expr_test_symbol(const char *name);

/* A binary operator other than `and` and `or`. */
json_t *operator_apply(const char *symbol, const json_t *left, const json_t *right, GError **error);

/* subject[index], or NULL if there is no such item. */
json_t *operator_index(const json_t *subject, const json_t *index);

/* subject[start:stop:step]. Each bound is an integer, none or NULL. */
json_t *operator_slice(const json_t *subject, const json_t *start, const json_t *stop,
		       const json_t *step, GError **error);
