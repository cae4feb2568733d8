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

static GDateTime *frozen_time(bool in_utc)
{
	return in_utc ? g_date_time_new_from_unix_utc(frozen_seconds())
		      : g_date_time_new_from_unix_local(frozen_seconds());
}

json_t *clock_now(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	bool in_utc = strstr(call->name, "utc") || strstr(call->name, "gm");
	g_autoptr(GDateTime) now = frozen_time(in_utc);

	return json_pack("{si si si si si si sb}", "year", g_date_time_get_year(now), "month",
			 g_date_time_get_month(now), "day", g_date_time_get_day_of_month(now),
			 "hour", g_date_time_get_hour(now), "minute", g_date_time_get_minute(now),
			 "second", g_date_time_get_second(now), "utc", in_utc);
}

json_t *clock_seconds(const struct expr_call *call G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
	return json_real((double)frozen_seconds());
}

static json_t *format_time(const json_t *time, const json_t *format, GError **error)
{
	g_autoptr(GDateTime) now = frozen_time(json_get_bool(time, "utc"));
	g_autofree char *pattern = value_text(format);
	g_autofree char *text = g_date_time_format(now, pattern);

	if (time && !json_object_get(time, "utc"))
		return or_null(fail(error, ERR_INVALID, "strftime needs the current time, not %s",
				    value_type(time)));
	return text ? json_text(text)
		    : or_null(fail(error, ERR_INVALID, "'%s' is no format for a time", pattern));
}

json_t *clock_format(const struct expr_call *call, GError **error)
{
	return format_time(call->args[1], call->args[0], error);
}

json_t *clock_format_method(const struct expr_call *call, GError **error)
{
	return format_time(call->args[0], call->args[1], error);
}
