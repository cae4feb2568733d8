/* A file on a web server, read in parts so that only what is asked for moves. */
#pragma once

#include "net/http.h"

struct byte_source;

typedef struct remote_file RemoteFile;

/*
 * Fetches the file's tail, where a .conda keeps its directory. A server that ignores ranges
 * costs one whole download into a scratch file. An absent file is ERR_NOT_FOUND.
 */
struct remote_file *remote_file_open(const char *url, GError **error);

/* The same with the URL, headers and credentials of `request`, which must outlive the file. */
struct remote_file *remote_file_open_request(const struct http_request *request, GError **error);

/* Valid until the file is freed, and for one thread at a time. */
struct byte_source *remote_file_source(struct remote_file *file);
void remote_file_free(struct remote_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RemoteFile, remote_file_free)
