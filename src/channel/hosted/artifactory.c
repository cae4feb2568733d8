/* The back end for Artifactory's Conda repositories. */
#include "channel/hosted/hosted.h"

#include "base/http/url.h"
#include "base/str.h"
#include "channel/backend/backend.h"

static char *artifact_url(const struct hosted *hosted, const struct service_package *package)
{
	return url_join(hosted->base, hosted->channel, package->path);
}

/* A file that is missed here is overwritten, so a "no" is checked at the clients' URL too. */
static bool artifactory_find(struct service *service, const struct service_package *package,
			     struct service_file *found, GError **error)
{
	const struct hosted *hosted = hosted_of(service);
	g_autofree char *url = artifact_url(hosted, package);
	g_autoptr(GError) cause = NULL;
	g_autoptr(HttpReply) reply =
		hosted_send(hosted, (struct http_request){ "HEAD", url }, &cause);

	if (error_is(cause, ERR_NO_ANSWER) || error_is(cause, ERR_CANCELLED))
		return fail_with(error, &cause);
	return (reply && object_info_from_head(reply, "x-checksum-sha256", &found->object, NULL)) ||
	       hosted_find_as_client(service, package, found, error);
}

/* A PUT replaces silently if the user may delete, so the name is looked up just before. */
static bool check_name_is_free(struct service *service, const struct service_package *package,
			       GError **error)
{
	g_autoptr(GError) cause = NULL;
	struct service_file taken;

	if (artifactory_find(service, package, &taken, &cause))
		return fail(error, ERR_CONFLICT, "%s is in %s already", package->path,
			    service->backend.location);
	return error_is(cause, ERR_NOT_FOUND) || fail_with(error, &cause);
}

static bool artifactory_add(struct service *service, const struct service_package *package,
			    const char *label G_GNUC_UNUSED, struct task *task, GError **error)
{
	const struct hosted *hosted = hosted_of(service);
	g_autofree char *url = artifact_url(hosted, package);
	g_autofree char *checksum =
		g_strconcat("X-Checksum-Sha256: ", package->record->sha256, NULL);
	struct http_piece content = service_package_content(package);
	struct http_request request = {
		"PUT", url, STRV(checksum), .body = &content, .body_pieces = 1, .task = task
	};

	return check_name_is_free(service, package, error) && hosted_upload(hosted, request, error);
}

static bool artifactory_erase(struct service *service, const struct service_package *package,
			      GError **error)
{
	g_autofree char *url = artifact_url(hosted_of(service), package);

	return hosted_delete(hosted_of(service), url, error);
}

static const struct hosted_kind kind = {
	.ops = { artifactory_find, artifactory_add, artifactory_erase },
	.form = "artifactory://HOST/REPO",
	.url_variable = "ARTIFACTORY_SERVER_URL",
	.token_variables = STRV("ARTIFACTORY_TOKEN"),
	.token_header = "Authorization: Bearer ",
	.user_variable = "ARTIFACTORY_USERNAME",
	.password_variable = "ARTIFACTORY_PASSWORD",
	.usual_path = "/artifactory",
	.client_path = "api/conda",
};

struct service *artifactory_open(const char *url, GError **error)
{
	return hosted_open(&kind, url, error);
}
