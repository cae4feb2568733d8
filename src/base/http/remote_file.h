/* A file on a web server, read in parts so that only what is asked for moves. */
#pragma once

#include "base/byte_source.h"
#include "base/http/http.h"

/*
 * Fetches the file's tail, where a .conda keeps its directory. A server that ignores ranges
 * costs one whole download into a scratch file. An absent file is ERR_NOT_FOUND.
 */
struct byte_source *remote_file_open(const char *url, GError **error);

/* The same with credentials, which must outlive the source. They may be NULL. */
struct byte_source *remote_file_open_as(const char *url, const struct http_auth *auth,
					GError **error);
