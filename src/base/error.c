#include "base/error.h"

#include <errno.h>

#include "base/cancel.h"
#include "base/str.h"

/* Not G_DEFINE_QUARK, whose cached value several threads would write at once. */
GQuark pkgtool_error_quark(void)
{
	return g_quark_from_static_string("pkgtool-error");
}

bool fail(GError **error, enum error_code code, const char *format, ...)
{
	g_autofree char *message = STR_FORMAT_ARGS(format);

	g_set_error_literal(error, PKGTOOL_ERROR, (int)code, message);
	return false;
}

bool fail_errno(GError **error, const char *format, ...)
{
	int cause = errno;
	g_autofree char *message = STR_FORMAT_ARGS(format);
	enum error_code code = ERR_FAILED;

	if (cause == ENOENT)
		code = ERR_NOT_FOUND;
	else if (cause == EEXIST)
		code = ERR_CONFLICT;
	return fail(error, code, "%s: %s", message, g_strerror(cause));
}

bool fail_context(GError **error, const char *format, ...)
{
	g_autofree char *context = STR_FORMAT_ARGS(format);

	g_prefix_error(error, "%s: ", context);
	return false;
}

bool fail_hint(GError **error, const char *format, ...)
{
	g_autofree char *hint = STR_FORMAT_ARGS(format);

	if (error && *error && !error_is(*error, ERR_CANCELLED))
		str_replace(&(*error)->message,
			    g_strconcat((*error)->message, "\nhint: ", hint, NULL));
	return false;
}

bool fail_as(GError **error, enum error_code code)
{
	if (error && *error && !error_is(*error, ERR_CANCELLED)) {
		(*error)->domain = PKGTOOL_ERROR;
		(*error)->code = (int)code;
	}
	return false;
}

bool fail_with(GError **error, GError **source)
{
	g_propagate_error(error, g_steal_pointer(source));
	return false;
}

bool error_is(const GError *error, enum error_code code)
{
	return g_error_matches(error, PKGTOOL_ERROR, (int)code);
}
