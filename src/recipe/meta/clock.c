#include "recipe/meta/clock.h"

#include "base/str.h"
#include "recipe/expr/value.h"

static int64_t frozen_seconds(void)
{
	static gsize seconds;

	if (g_once_init_enter(&seconds))
		g_once_init_leave(&seconds, g_get_real_time() / G_USEC_PER_SEC);
	return (int64_t)seconds;
}

json_t *clock_module(void)
{
	return json_pack("{ss s{ss}}", "UTC", "UTC", "timezone", "utc", "UTC");
}

/* NULL if it is out of range. */
static GDateTime *make_moment(const json_t *seconds, bool in_utc)
{
	int64_t whole =
		seconds ? (int64_t)CLAMP(value_real(seconds), -1e12, 1e12) : frozen_seconds();

	return in_utc ? g_date_time_new_from_unix_utc(whole)
		      : g_date_time_new_from_unix_local(whole);
}

static json_t *make_time(const char *function, const json_t *seconds, const json_t *zone,
			 GError **error)
{
	bool in_utc = value_is_true(zone) || strstr(function, "utc") || strstr(function, "gm");
	g_autoptr(GDateTime) at = make_moment(seconds, in_utc);
	bool is_struct = g_str_has_prefix(function, "time.");

	if (!at || (seconds && !value_is_numeric(seconds)))
		return or_null(fail(error, ERR_INVALID, "%s needs a number of seconds since 1970",
				    function));
	const char *const *keys =
		is_struct ? STRV("tm_year", "tm_mon", "tm_mday", "tm_hour", "tm_min", "tm_sec")
			  : STRV("year", "month", "day", "hour", "minute", "second");

	return json_pack("{si si si si si si sI sb sb}", keys[0], g_date_time_get_year(at), keys[1],
			 g_date_time_get_month(at), keys[2], g_date_time_get_day_of_month(at),
			 keys[3], g_date_time_get_hour(at), keys[4], g_date_time_get_minute(at),
			 keys[5], g_date_time_get_second(at), "_seconds",
			 (json_int_t)g_date_time_to_unix(at), "_utc", in_utc, "_date",
			 strstr(function, ".date.") != NULL);
}

json_t *clock_now(const struct expr_call *call, GError **error)
{
	return make_time(call->name, NULL, call->args[0], error);
}

json_t *clock_at(const struct expr_call *call, GError **error)
{
	return make_time(call->name, call->args[0], call->args[1], error);
}

json_t *clock_seconds(const struct expr_call *call G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
	return json_real((double)frozen_seconds());
}

/* Without `time` it is the local time now. */
static json_t *format_time(const json_t *time, const json_t *format, GError **error)
{
	const json_t *seconds = json_object_get(time, "_seconds");
	g_autoptr(GDateTime) at = make_moment(seconds, json_get_bool(time, "_utc"));

	if (!at || (time && !seconds))
		return or_null(
			fail(error, ERR_INVALID, "expected a time, not %s", value_type(time)));
	g_autofree char *pattern = value_text(format);
	g_autofree char *text = g_date_time_format(at, pattern);

	return text ? json_text(text)
		    : or_null(fail(error, ERR_INVALID, "'%s' is no format for a time", pattern));
}

json_t *clock_format_iso(const struct expr_call *call, GError **error)
{
	g_autoptr(json_t) format =
		json_string(json_get_bool(call->args[0], "_date") ? "%F" : "%FT%T");

	return format_time(call->args[0], format, error);
}

json_t *clock_format(const struct expr_call *call, GError **error)
{
	return format_time(call->args[1], call->args[0], error);
}

json_t *clock_format_method(const struct expr_call *call, GError **error)
{
	return format_time(call->args[0], call->args[1], error);
}
