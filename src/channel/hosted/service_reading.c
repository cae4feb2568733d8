/* Reading a service's channel the way that conda clients do. */
#include "channel/hosted/service.h"

#include "base/http/remote_file.h"
#include "base/http/url.h"
#include "base/str.h"
#include "channel/backend/object_info.h"

static const char *reading_url(struct service *service, GError **error)
{
	const struct service_kind *kind = service->kind;

	g_mutex_lock(&service->mutex);
	if (!service->reading_url)
		service->reading_url =
			kind->reading_url
				? kind->reading_url(service, error)
				: url_join(service->base, kind->client_path, service->channel);
	const char *url = service->reading_url;

	g_mutex_unlock(&service->mutex);
	return url;
}

/* The API's header is for the API's host. Any other has what it needs in its URL. */
static const struct http_auth *reading_auth(const struct service *service)
{
	return service->kind->reading_url ? NULL : &service->auth;
}

static char *key_url(struct service *service, const char *key, GError **error)
{
	const char *root = reading_url(service, error);

	return root ? url_join(root, key) : NULL;
}

char *service_client_url(struct backend *backend, GError **error)
{
	return str_redact(reading_url(service_of(backend), error));
}

static struct http_reply *get(struct service *service, const char *key, struct http_request request,
			      GError **error)
{
	g_autofree char *url = key_url(service, key, error);

	request.url = url;
	request.headers = STRV("Cache-Control: no-cache");
	request.auth = reading_auth(service);
	return url ? service_send_as_is(service, &request, error) : NULL;
}

GBytes *service_read(struct backend *backend, const char *key, size_t limit, char **version,
		     GError **error)
{
	struct http_request request = { .max_bytes = limit,
					.compressible = g_str_has_suffix(key, ".json") };
	g_autoptr(HttpReply) reply = get(service_of(backend), key, request, error);

	if (!reply)
		return NULL;
	if (version)
		*version = g_strdup(http_reply_header(reply, "etag"));
	return http_reply_take_body(reply);
}

bool service_download(struct backend *backend, const char *key, const char *path, struct task *task,
		      GError **error)
{
	g_autoptr(AtomicFile) file = atomic_file_open(path, error);
	struct http_request request = { .into = file, .task = task };
	g_autoptr(HttpReply) reply = file ? get(service_of(backend), key, request, error) : NULL;

	return reply && atomic_file_commit(file, 0, error);
}

struct byte_source *service_open_file(struct backend *backend, const char *key, GError **error)
{
	struct service *service = service_of(backend);
	g_autofree char *url = key_url(service, key, error);

	return url ? remote_file_open_as(url, NULL, reading_auth(service), error) : NULL;
}

json_t *service_search_index(struct backend *backend, const char *folder, struct index_query query,
			     GError **error)
{
	g_autofree char *url = key_url(service_of(backend), folder, error);

	query.channel = url;
	query.auth = reading_auth(service_of(backend));
	return url ? remote_index_find(&query, error) : NULL;
}

/* The index may lag or fail. Either only leaves the hash to be found by a download. */
static json_t *listed_record(struct backend *backend, const struct service_package *package)
{
	const char *name = service_package_file_name(package);
	g_autofree char *subdir = g_path_get_dirname(package->path);
	struct index_query query = { .subdir = subdir, .files = STRV(name) };
	g_autoptr(json_t) records = service_search_index(backend, "", query, NULL);

	return json_incref(json_object_get(records, name));
}

bool service_find_as_client(struct backend *backend, const struct service_package *package,
			    struct object_info *info, GError **error)
{
	g_autoptr(ByteSource) file = service_open_file(backend, package->path, error);

	if (!file)
		return false;
	g_autoptr(json_t) record = listed_record(backend, package);
	bool current = (uint64_t)json_get_int(record, "size") == file->size;

	*info = object_info_of(file->size, current ? json_get_text(record, "sha256") : NULL);
	return true;
}
