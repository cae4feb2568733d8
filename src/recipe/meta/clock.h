/*
 * What recipes use of Python's `datetime` and `time`. The time stands still from the first call, so
 * that every variant of a run gets the same.
 */
#pragma once

#include "recipe/expr/expr.h"

/* A map with `year`, `month` and so on. It is in UTC if the function has "utc" or "gm" in its name.
 */
json_t *clock_now(const struct expr_call *call, GError **error);
json_t *clock_seconds(const struct expr_call *call, GError **error);

/* time.strftime(format, time), and time.strftime(format) of such a map. */
json_t *clock_format(const struct expr_call *call, GError **error);
json_t *clock_format_method(const struct expr_call *call, GError **error);
