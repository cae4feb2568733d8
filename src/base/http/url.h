/* http(s) URLs: reading, building, comparing and showing them. */
#pragma once

#include "base/fs.h"

/* Reads `text`, relative to `base` unless that is NULL. Its parts stay percent-encoded. */
GUri *url_parse(GUri *base, const char *text, GError **error);

bool url_same_origin(GUri *a, GUri *b);
bool url_host_is_loopback(const char *host);

/* "HOST" or "HOST:PORT", as a Host header has it. */
char *url_host_header(GUri *url);

/* For messages: without credentials, and without the query, which may be a signature. */
char *url_without_query(const char *text);

/* The same for a URL within a channel, whose /t/TOKEN is a credential. */
char *url_for_display(const char *text);

/* Percent-encodes all but letters, digits and `-._~`. */
char *url_escape(const char *text);

/* `base`, then each of the parts after one slash. Parts are escaped, but keep their slashes. */
#define url_join(base, ...) url_join_vector(base, (const char *const[]){ __VA_ARGS__, NULL })
char *url_join_vector(const char *base, const char *const *parts);
