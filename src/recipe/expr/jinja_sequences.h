/* Jinja's filters that take a sequence. Where Jinja2 makes a generator, these make a list. */
#pragma once

#include "recipe/expr/expr.h"

json_t *jinja_dictsort(const struct expr_call *call, GError **error);
json_t *jinja_end(const struct expr_call *call, GError **error);     /* first and last */
json_t *jinja_extreme(const struct expr_call *call, GError **error); /* min and max */
json_t *jinja_groupby(const struct expr_call *call, GError **error);
json_t *jinja_join(const struct expr_call *call, GError **error);
json_t *jinja_map(const struct expr_call *call, const struct expr_callable *filters,
		  GError **error);
json_t *jinja_select(const struct expr_call *call, GError **error); /* and reject, and both attr */
json_t *jinja_slice(const struct expr_call *call, GError **error);
json_t *jinja_sort(const struct expr_call *call, GError **error);
json_t *jinja_sum(const struct expr_call *call, GError **error);
json_t *jinja_unique(const struct expr_call *call, GError **error);
