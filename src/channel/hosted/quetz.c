/* The back end for Quetz. */
#include "channel/hosted/service.h"

#include "base/http/url.h"
#include "base/str.h"

static const struct service_kind kind = {
	.form = "quetz://HOST/CHANNEL",
	.url_variable = "QUETZ_SERVER_URL",
	.token_variables = STRV("QUETZ_API_KEY"),
	.token_header = "X-API-Key: ",
	.client_path = "get",
};

static struct backend *quetz_open(const char *url, GError **error)
{
	return service_open(&kind, url, error);
}

static bool quetz_add(struct backend *backend, const struct service_package *package,
		      const char *label G_GNUC_UNUSED, struct task *task, GError **error)
{
	const struct service *service = service_of(backend);
	g_autofree char *path = url_join(service->base, "api/channels", service->channel, "upload",
					 service_package_file_name(package));
	g_autofree char *url = g_strconcat(
		path, "?force=false&sha256=", json_get_text(package->record, "sha256"), NULL);
	struct http_piece content = service_package_content(package);
	struct http_request request = { "POST", url, .body = &content, .body_pieces = 1,
					.task = task };

	return service_upload(service, request, error);
}

static bool quetz_erase(struct backend *backend, const struct service_package *package,
			GError **error)
{
	const struct service *service = service_of(backend);
	g_autofree char *url = url_join(service->base, "api/channels", service->channel, "packages",
					package->name, "versions", package->path);

	return service_delete(service, url, error);
}

const struct backend_ops backend_quetz = {
	.scheme = "quetz",
	.open = quetz_open,
	SERVICE_OPERATIONS,
	.find = service_find_as_client,
	.add = quetz_add,
	.erase = quetz_erase,
};
