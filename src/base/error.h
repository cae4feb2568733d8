/* Errors: one GError domain whose codes decide the exit status. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define PKGTOOL_ERROR (pkgtool_error_quark())
GQuark pkgtool_error_quark(void);

enum error_code {
	ERR_FAILED,    /* exit 1 */
	ERR_INVALID,   /* exit 2: bad usage or input, and nothing was changed */
	ERR_NOT_FOUND, /* exit 1: a file, key or object is absent */
	ERR_CONFLICT,  /* exit 1: it exists already, or changed since it was read */
	ERR_LAUNCH,    /* exit 1: a child could not start */
	ERR_NO_ANSWER, /* exit 4: unknown, ambiguous or unreachable */
	ERR_BUSY,      /* exit 75: gave up waiting */
	ERR_CANCELLED, /* exit 130 or 143 */
};

enum exit_code {
	EXIT_DONE = 0,
	EXIT_FAILED = 1,
	EXIT_INVALID = 2,
	EXIT_INCOMPLETE = 3,
	EXIT_NO_ANSWER = 4,
	EXIT_BUSY = 75,
};

/* Sets the error and returns false, so that `return fail(...)` ends a function. */
bool fail(GError **error, enum error_code code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Like fail, with errno's text appended. ENOENT gives ERR_NOT_FOUND and EEXIST ERR_CONFLICT. */
bool fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Puts "CONTEXT: " before an error that is already set. Returns false. */
bool fail_context(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Adds the way forward, on a line of its own, to an error that is already set. Returns false. */
bool fail_hint(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Changes the code of an error that is already set, unless it is a cancellation. Returns false. */
bool fail_as(GError **error, enum error_code code);

/* Moves *source into error. Returns false. */
bool fail_with(GError **error, GError **source);

/* Turns any of the above into a null pointer: `return or_null(fail(...))`. */
static inline void *or_null(bool failed)
{
	(void)failed;
	return NULL;
}

bool error_is(const GError *error, enum error_code code);
