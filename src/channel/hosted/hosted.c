#include "channel/hosted/hosted.h"

#include "base/fs.h"
#include "base/http/remote_file.h"
#include "base/http/transfer.h"
#include "base/http/url.h"
#include "base/redact.h"
#include "base/str.h"
#include "channel/backend/backend.h"

static bool find_login(struct hosted *hosted, GUri *base, const char *stored_token, GError **error)
{
	const struct hosted_kind *kind = hosted->kind;
	struct credentials *found = &hosted->credentials;

	if (g_uri_get_user(base))
		return credentials_find(base, found, error);
	found->token = credentials_from_variables(kind->token_variables);
	if (!found->token)
		found->token = g_strdup(stored_token);
	if (!found->token && kind->user_variable && !str_empty(g_getenv(kind->user_variable))) {
		found->user = g_strdup(g_getenv(kind->user_variable));
		found->password = g_strdup(g_getenv(kind->password_variable));
	}
	return found->token || found->user || credentials_find(base, found, error);
}

/* Plain http is for this machine only, unless the variable asks for it. */
static char *choose_base(const struct hosted_kind *kind, GUri *url, const char *path)
{
	const char *host = g_uri_get_host(url);
	char *chosen = credentials_from_variables(STRV(kind->url_variable));
	g_autoptr(GUri) other = chosen ? url_parse(NULL, chosen, NULL) : NULL;

	if (other && g_ascii_strcasecmp(g_uri_get_host(other), host) != 0)
		report_warning("using %s from $%s, not %s", g_uri_get_host(other),
			       kind->url_variable, host);
	if (chosen)
		return chosen;
	return g_uri_join(G_URI_FLAGS_ENCODED, url_host_is_loopback(host) ? "http" : "https",
			  g_uri_get_userinfo(url), host, g_uri_get_port(url),
			  *path || !kind->usual_path ? path : kind->usual_path, NULL, NULL);
}

static void hosted_close(struct backend *backend)
{
	struct hosted *hosted = (struct hosted *)backend;

	credentials_clear(&hosted->credentials);
	g_mutex_clear(&hosted->mutex);
	g_free(hosted->base);
	g_free(hosted->channel);
	g_free(hosted->auth_header);
	g_free(hosted->reading_url);
	g_free(hosted);
}

static bool explain_denial(const struct hosted *hosted, GError **error)
{
	const char *variable = hosted->kind->token_variables[0];

	if (!hosted->auth.header && !hosted->auth.user)
		return fail_hint(error, "no credentials were found for %s; set $%s", hosted->base,
				 variable);
	return fail_hint(
		error,
		"the credentials have expired or lack a permission; put a new token in $%s "
		"and run the same command again",
		variable);
}

/* Fails unless the service itself reports success. A denial says which variable to set. */
static struct http_reply *hosted_send_as_is(const struct hosted *hosted,
					    const struct http_request *request, GError **error)
{
	g_autoptr(HttpReply) reply = http_send(request, error);

	if (!reply || http_reply_check_data(reply, error))
		return g_steal_pointer(&reply);
	if (reply->status == 401 || reply->status == 403)
		explain_denial(hosted, error);
	return NULL;
}

struct http_reply *hosted_send(const struct hosted *hosted, struct http_request request,
			       GError **error)
{
	request.auth = &hosted->auth;
	return hosted_send_as_is(hosted, &request, error);
}

bool hosted_upload(const struct hosted *hosted, struct http_request request, GError **error)
{
	g_autoptr(GError) cause = NULL;

	task_phase(request.task, "uploading", http_request_body_size(&request));
	g_autoptr(HttpReply) reply = hosted_send(hosted, request, &cause);

	if (error_is(cause, ERR_NOT_FOUND)) {
		fail_as(&cause, ERR_FAILED);
		fail_hint(&cause, "check that the channel '%s' exists at %s", hosted->channel,
			  hosted->base);
	}
	return reply || fail_with(error, &cause);
}

bool hosted_delete(const struct hosted *hosted, const char *url, GError **error)
{
	g_autoptr(GError) cause = NULL;
	g_autoptr(HttpReply) reply =
		hosted_send(hosted, (struct http_request){ "DELETE", url }, &cause);

	return reply || error_is(cause, ERR_NOT_FOUND) || fail_with(error, &cause);
}

struct http_piece service_package_content(const struct service_package *package)
{
	return (struct http_piece){ .path = package->file, .size = package->record->size };
}

const char *service_package_file_name(const struct service_package *package)
{
	const char *slash = strrchr(package->path, '/');

	return slash ? slash + 1 : package->path;
}

/* From here on, a service's channel is read the way that conda clients read it. */

static const char *reading_url(struct hosted *hosted, GError **error)
{
	const struct hosted_kind *kind = hosted->kind;

	g_mutex_lock(&hosted->mutex);
	if (!hosted->reading_url)
		hosted->reading_url = kind->reading_url ? kind->reading_url(hosted, error)
							: url_join(hosted->base, kind->client_path,
								   hosted->channel);
	const char *url = hosted->reading_url;

	g_mutex_unlock(&hosted->mutex);
	secret_set_add_setting(secrets_met(), "channel", url);
	return url;
}

/* The API's header is for the API's host. Any other has what it needs in its URL. */
static const struct http_auth *reading_auth(const struct hosted *hosted)
{
	return hosted->kind->reading_url ? NULL : &hosted->auth;
}

static char *key_url(struct hosted *hosted, const char *key, GError **error)
{
	const char *root = reading_url(hosted, error);

	return root ? url_join(root, key) : NULL;
}

static char *hosted_client_url(struct backend *backend, GError **error)
{
	return redact_channel(reading_url((struct hosted *)backend, error));
}

static struct http_reply *get(struct hosted *hosted, const char *key, struct http_request request,
			      GError **error)
{
	g_autofree char *url = key_url(hosted, key, error);

	request.url = url;
	request.headers = STRV("Cache-Control: no-cache");
	request.auth = reading_auth(hosted);
	return url ? hosted_send_as_is(hosted, &request, error) : NULL;
}

static GBytes *hosted_read(struct backend *backend, const char *key, size_t limit, char **version,
			   GError **error)
{
	struct http_request request = { .max_bytes = limit,
					.compressible = g_str_has_suffix(key, ".json") };
	g_autoptr(HttpReply) reply = get((struct hosted *)backend, key, request, error);

	if (!reply)
		return NULL;
	if (version)
		*version = g_strdup(http_reply_header(reply, "etag"));
	return http_reply_take_body(reply);
}

static bool hosted_download(struct backend *backend, const char *key, const char *path,
			    struct task *task, GError **error)
{
	g_autoptr(AtomicFile) file = atomic_file_open(path, error);
	struct http_request request = { .into = file, .task = task };
	g_autoptr(HttpReply) reply =
		file ? get((struct hosted *)backend, key, request, error) : NULL;

	return reply && atomic_file_commit(file, 0, error);
}

static struct byte_source *hosted_open_file(struct backend *backend, const char *key,
					    GError **error)
{
	struct hosted *hosted = (struct hosted *)backend;
	g_autofree char *url = key_url(hosted, key, error);

	return url ? remote_file_open_as(url, reading_auth(hosted), error) : NULL;
}

static GPtrArray *hosted_search_index(struct backend *backend, const char *folder,
				      struct index_query query, GError **error)
{
	g_autofree char *url = key_url((struct hosted *)backend, folder, error);

	query.channel = url;
	query.auth = reading_auth((struct hosted *)backend);
	return url ? remote_index_find(&query, error) : NULL;
}

/* The index may lag or fail. Either only leaves the hash to be found by a download. */
static struct package_record *listed_record(struct backend *backend,
					    const struct service_package *package)
{
	g_autofree char *subdir = g_path_get_dirname(package->path);
	struct index_query query = { .subdir = subdir,
				     .files = STRV(service_package_file_name(package)) };
	g_autoptr(GPtrArray) records = hosted_search_index(backend, "", query, NULL);

	return records && records->len ? package_record_ref(records->pdata[0]) : NULL;
}

bool hosted_find_as_client(struct service *service, const struct service_package *package,
			   struct service_file *found, GError **error)
{
	g_autoptr(ByteSource) file = hosted_open_file(&service->backend, package->path, error);

	if (!file)
		return false;
	g_autoptr(PackageRecord) record = listed_record(&service->backend, package);
	bool current = record && record->size == file->size;

	found->object = object_info_of(file->size, current ? record->sha256 : NULL);
	return true;
}

static const struct backend_ops reading = {
	.close = hosted_close,
	.client_url = hosted_client_url,
	.read = hosted_read,
	.download = hosted_download,
	.open_file = hosted_open_file,
	.search_index = hosted_search_index,
};

struct service *hosted_open_at(const struct hosted_kind *kind, const char *base,
			       const char *channel, const char *stored_token, GError **error)
{
	g_autoptr(GUri) parsed = url_parse(NULL, base, error);

	if (!parsed)
		return or_null(fail_context(error, "the server's URL ($%s)", kind->url_variable));
	struct hosted *hosted = g_new0(struct hosted, 1);
	const struct credentials *found = &hosted->credentials;

	g_mutex_init(&hosted->mutex);
	hosted->service = (struct service){ { &reading }, &kind->ops };
	hosted->kind = kind;
	hosted->channel = g_strdup(channel);
	hosted->base = url_for_display(base);
	while (g_str_has_suffix(hosted->base, "/"))
		*strrchr(hosted->base, '/') = '\0';
	if (!find_login(hosted, parsed, stored_token, error)) {
		backend_close(&hosted->service.backend);
		return NULL;
	}
	if (found->token)
		hosted->auth_header = g_strconcat(kind->token_header, found->token, NULL);
	hosted->auth = (struct http_auth){ hosted->auth_header, found->user, found->password,
					   .secret = found->token };
	return &hosted->service;
}

struct service *hosted_open(const struct hosted_kind *kind, const char *url, GError **error)
{
	g_autofree char *as_https = g_strconcat("https", strstr(url, "://"), NULL);
	g_autoptr(GUri) parsed = url_parse(NULL, as_https, NULL);
	g_autofree char *path = g_strdup(parsed ? g_uri_get_path(parsed) : "");

	while (g_str_has_suffix(path, "/"))
		*strrchr(path, '/') = '\0';
	char *slash = kind->nested_names ? strchr(path, '/') : strrchr(path, '/');
	g_autofree char *channel = slash ? g_uri_unescape_string(slash + 1, NULL) : NULL;

	if (!channel || !path_is_contained(channel) || g_uri_get_query(parsed))
		return or_null(
			fail(error, ERR_INVALID, "the channel's URL must be %s", kind->form));
	*slash = '\0';
	g_autofree char *base = choose_base(kind, parsed, path);

	return hosted_open_at(kind, base, channel, NULL, error);
}
