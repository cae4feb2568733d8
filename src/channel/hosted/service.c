#include "channel/hosted/service.h"

#include "base/fs.h"
#include "base/http/url.h"
#include "base/str.h"

static bool find_login(struct service *service, GUri *base, const char *stored_token,
		       GError **error)
{
	const struct service_kind *kind = service->kind;
	struct credentials *found = &service->credentials;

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

struct backend *service_open_at(const struct service_kind *kind, const char *base,
				const char *channel, const char *stored_token, GError **error)
{
	g_autoptr(GUri) parsed = url_parse(NULL, base, error);

	if (!parsed)
		return or_null(fail_context(error, "the server's URL ($%s)", kind->url_variable));
	struct service *service = g_new0(struct service, 1);
	const struct credentials *found = &service->credentials;

	g_mutex_init(&service->mutex);
	service->kind = kind;
	service->channel = g_strdup(channel);
	service->base = url_for_display(base);
	while (g_str_has_suffix(service->base, "/"))
		*strrchr(service->base, '/') = '\0';
	if (!find_login(service, parsed, stored_token, error)) {
		service_close(&service->backend);
		return NULL;
	}
	if (found->token)
		service->auth_header = g_strconcat(kind->token_header, found->token, NULL);
	service->auth = (struct http_auth){ service->auth_header, found->user, found->password,
					    .secret = found->token };
	return &service->backend;
}

/* Plain http is for this machine only, unless the variable asks for it. */
static char *choose_base(const struct service_kind *kind, GUri *url, const char *path)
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

struct backend *service_open(const struct service_kind *kind, const char *url, GError **error)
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

	return service_open_at(kind, base, channel, NULL, error);
}

void service_close(struct backend *backend)
{
	struct service *service = service_of(backend);

	credentials_clear(&service->credentials);
	g_mutex_clear(&service->mutex);
	g_free(service->base);
	g_free(service->channel);
	g_free(service->auth_header);
	g_free(service->reading_url);
	g_free(service);
}

static bool explain_denial(const struct service *service, GError **error)
{
	const char *variable = service->kind->token_variables[0];

	if (!service->auth.header && !service->auth.user)
		return fail_hint(error, "no credentials were found for %s; set $%s", service->base,
				 variable);
	return fail_hint(
		error,
		"the credentials have expired or lack a permission; put a new token in $%s "
		"and run the same command again",
		variable);
}

struct http_reply *service_send_as_is(const struct service *service,
				      const struct http_request *request, GError **error)
{
	g_autoptr(HttpReply) reply = http_send(request, error);

	if (!reply || http_reply_check_data(reply, error))
		return g_steal_pointer(&reply);
	if (reply->status == 401 || reply->status == 403)
		explain_denial(service, error);
	return NULL;
}

struct http_reply *service_send(const struct service *service, struct http_request request,
				GError **error)
{
	request.auth = &service->auth;
	return service_send_as_is(service, &request, error);
}

bool service_upload(const struct service *service, struct http_request request, GError **error)
{
	g_autoptr(GError) cause = NULL;

	task_phase(request.task, "uploading", http_request_body_size(&request));
	g_autoptr(HttpReply) reply = service_send(service, request, &cause);

	if (error_is(cause, ERR_NOT_FOUND)) {
		fail_as(&cause, ERR_FAILED);
		fail_hint(&cause, "check that the channel '%s' exists at %s", service->channel,
			  service->base);
	}
	return reply || fail_with(error, &cause);
}

bool service_delete(const struct service *service, const char *url, GError **error)
{
	g_autoptr(GError) cause = NULL;
	g_autoptr(HttpReply) reply =
		service_send(service, (struct http_request){ "DELETE", url }, &cause);

	return reply || error_is(cause, ERR_NOT_FOUND) || fail_with(error, &cause);
}

struct http_piece service_package_content(const struct service_package *package)
{
	return (struct http_piece){ .path = package->file,
				    .size = (uint64_t)json_get_int(package->record, "size") };
}

const char *service_package_file_name(const struct service_package *package)
{
	const char *slash = strrchr(package->path, '/');

	return slash ? slash + 1 : package->path;
}
