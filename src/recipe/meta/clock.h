/*
 * What recipes use of Python's `datetime` and `time`. The time stands still from the first call, so
 * that every variant of a run gets the same.
 */
#pragma once

#include "recipe/expr/expr.h"

/* The constants of `datetime`. UTC is the only zone. */
json_t *clock_module(void);

/*
 * A time is a map with `year`, `month` and so on. It is in UTC if a zone is given, or if the
 * function has "utc" or "gm" in its name. clock_at takes the seconds since 1970 first, or none for
 * now.
 */
json_t *clock_now(const struct expr_call *call, GError **error);
json_t *clock_at(const struct expr_call *call, GError **error);
json_t *clock_seconds(const struct expr_call *call, GError **error);

/* time.strftime(format, time), and the methods strftime(format) and isoformat() of a time. */
json_t *clock_format(const struct expr_call *call, GError **error);
json_t *clock_format_method(const struct expr_call *call, GError **error);
json_t *clock_format_iso(const struct expr_call *call, GError **error);
