/* A few records out of a channel's repodata, in constant memory however large it is. */
#pragma once

#include "base/http/http.h"

struct index_query {
	const char *channel; /* an http(s) URL, label included */
	const char *subdir;
	const char *const *names;     /* the packages wanted, or "*"; NULL for none */
	const char *const *files;     /* the file names wanted; NULL for none */
	const struct http_auth *auth; /* as in a request; may be NULL */
};

/*
 * A list of struct package_record, each with its file name and a URL without credentials. Like a
 * conda client it prefers repodata.json.zst. The cached copy is revalidated on each call, and used
 * as it is when offline. A subdir without an index is ERR_NOT_FOUND; a server that cannot be
 * reached is ERR_NO_ANSWER.
 */
GPtrArray *remote_index_find(const struct index_query *query, GError **error);

/* The same from a repodata file on disk, plain or zstd. `channel` is only for the URLs. */
GPtrArray *index_file_find(const char *path, const struct index_query *query, GError **error);
