/* A channel behind any web server, which can only be read. */
#include "base/http/http.h"
#include "base/http/remote_file.h"
#include "base/http/url.h"
#include "base/str.h"
#include "channel/backend/backend.h"

struct web {
	struct backend backend;
	char *url; /* with any credentials */
};

static void web_close(struct backend *backend)
{
	g_free(((struct web *)backend)->url);
	g_free(backend);
}

static char *web_client_url(struct backend *backend, GError **error G_GNUC_UNUSED)
{
	return g_strdup(backend->location);
}

static char *key_url(struct backend *backend, const char *key)
{
	return url_join(((struct web *)backend)->url, key);
}

static GBytes *web_read(struct backend *backend, const char *key, size_t limit, char **version,
			GError **error)
{
	g_autofree char *url = key_url(backend, key);
	struct http_request request = {
		.url = url,
		.headers = STRV("Cache-Control: no-cache"),
		.max_bytes = limit,
	};
	g_autoptr(HttpReply) reply = http_send_checked(&request, error);

	if (!reply)
		return NULL;
	if (version)
		*version = g_strdup(http_reply_header(reply, "etag"));
	return g_bytes_new(reply->body->str, reply->body->len);
}

static bool web_download(struct backend *backend, const char *key, const char *path,
			 struct task *task, GError **error)
{
	g_autofree char *url = key_url(backend, key);

	return http_download(url, path, task, error);
}

static struct byte_source *web_open_file(struct backend *backend, const char *key, GError **error)
{
	g_autofree char *url = key_url(backend, key);

	return remote_file_open(url, error);
}

static GPtrArray *web_search_index(struct backend *backend, const char *folder,
				   struct index_query query, GError **error)
{
	g_autofree char *url = key_url(backend, folder);

	query.channel = url;
	return remote_index_find(&query, error);
}

static const struct backend_ops reading = {
	.close = web_close,
	.client_url = web_client_url,
	.read = web_read,
	.open_file = web_open_file,
	.search_index = web_search_index,
	.download = web_download,
};

struct backend *web_open(const char *url)
{
	struct web *web = g_new(struct web, 1);

	*web = (struct web){ { &reading }, g_strdup(url) };
	return &web->backend;
}
