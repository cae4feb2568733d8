/* Splits Starlark, or Python, into tokens. Comments are passed over, and nothing is an error. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum starlark_kind {
	STARLARK_END,
	STARLARK_NAME, /* or a number */
	STARLARK_STRING,
	STARLARK_SIGN,
};

struct starlark_token {
	enum starlark_kind kind;
	const char *text; /* within the file; of a string, what lies between its quotes */
	size_t length;
	const char *end;
	int indent;        /* of its line if it is the first there, else -1 */
	bool is_formatted; /* an f-string */
	bool is_long;      /* a string in triple quotes */
};

struct starlark_token starlark_first(const char *text);
struct starlark_token starlark_next(const struct starlark_token *token);

/* True for a name or sign that is spelled so. */
bool starlark_is(const struct starlark_token *token, const char *text);
