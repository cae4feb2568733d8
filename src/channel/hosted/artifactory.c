/* The back end for Artifactory's Conda repositories. */
#include "channel/hosted/service.h"

#include "base/http/url.h"
#include "base/str.h"
#include "channel/backend/object_info.h"

static const struct service_kind kind = {
	.form = "artifactory://HOST/REPO",
	.url_variable = "ARTIFACTORY_SERVER_URL",
	.token_variables = STRV("ARTIFACTORY_TOKEN"),
	.token_header = "Authorization: Bearer ",
	.user_variable = "ARTIFACTORY_USERNAME",
	.password_variable = "ARTIFACTORY_PASSWORD",
	.usual_path = "/artifactory",
	.client_path = "api/conda",
};

static struct backend *artifactory_open(const char *url, GError **error)
{
	return service_open(&kind, url, error);
}

static char *artifact_url(const struct service *service, const struct service_package *package)
{
	return url_join(service->base, service->channel, package->path);
}

/* A file that is missed here is overwritten, so a "no" is checked at the clients' URL too. */
static bool artifactory_find(struct backend *backend, const struct service_package *package,
			     struct object_info *info, GError **error)
{
	const struct service *service = service_of(backend);
	g_autofree char *url = artifact_url(service, package);
	g_autoptr(GError) cause = NULL;
	g_autoptr(HttpReply) reply =
		service_send(service, (struct http_request){ "HEAD", url }, &cause);

	if (error_is(cause, ERR_NO_ANSWER) || error_is(cause, ERR_CANCELLED))
		return fail_with(error, &cause);
	return (reply && object_info_from_head(reply, "x-checksum-sha256", info, NULL)) ||
	       service_find_as_client(backend, package, info, error);
}

/* A PUT replaces silently if the user may delete, so the name is looked up just before. */
static bool check_name_is_free(struct backend *backend, const struct service_package *package,
			       GError **error)
{
	g_autoptr(GError) cause = NULL;
	struct object_info taken;

	if (artifactory_find(backend, package, &taken, &cause))
		return fail(error, ERR_CONFLICT, "%s is in %s already", package->path,
			    backend->location);
	return error_is(cause, ERR_NOT_FOUND) || fail_with(error, &cause);
}

static bool artifactory_add(struct backend *backend, const struct service_package *package,
			    const char *label G_GNUC_UNUSED, struct task *task, GError **error)
{
	const struct service *service = service_of(backend);
	g_autofree char *url = artifact_url(service, package);
	g_autofree char *checksum =
		g_strconcat("X-Checksum-Sha256: ", json_get_text(package->record, "sha256"), NULL);
	struct http_piece content = service_package_content(package);
	struct http_request request = {
		"PUT", url, STRV(checksum), .body = &content, .body_pieces = 1, .task = task
	};

	return check_name_is_free(backend, package, error) &&
	       service_upload(service, request, error);
}

static bool artifactory_erase(struct backend *backend, const struct service_package *package,
			      GError **error)
{
	g_autofree char *url = artifact_url(service_of(backend), package);

	return service_delete(service_of(backend), url, error);
}

const struct backend_ops backend_artifactory = {
	.scheme = "artifactory",
	.open = artifactory_open,
	SERVICE_OPERATIONS,
	.find = artifactory_find,
	.add = artifactory_add,
	.erase = artifactory_erase,
};
