/* The back end for Quetz. */
#include "channel/hosted/hosted.h"

#include "base/http/url.h"
#include "base/str.h"

static bool quetz_add(struct service *service, const struct service_package *package,
		      const char *label G_GNUC_UNUSED, struct task *task, GError **error)
{
	const struct hosted *hosted = hosted_of(service);
	g_autofree char *path = url_join(hosted->base, "api/channels", hosted->channel, "upload",
					 service_package_file_name(package));
	g_autofree char *url =
		g_strconcat(path, "?force=false&sha256=", package->record->sha256, NULL);
	struct http_piece content = service_package_content(package);
	struct http_request request = { "POST", url, .body = &content, .body_pieces = 1,
					.task = task };

	return hosted_upload(hosted, request, error);
}

static bool quetz_erase(struct service *service, const struct service_package *package,
			GError **error)
{
	const struct hosted *hosted = hosted_of(service);
	g_autofree char *url = url_join(hosted->base, "api/channels", hosted->channel, "packages",
					package->name, "versions", package->path);

	return hosted_delete(hosted, url, error);
}

static const struct hosted_kind kind = {
	.ops = { hosted_find_as_client, quetz_add, quetz_erase },
	.form = "quetz://HOST/CHANNEL",
	.url_variable = "QUETZ_SERVER_URL",
	.token_variables = STRV("QUETZ_API_KEY"),
	.token_header = "X-API-Key: ",
	.client_path = "get",
};

struct service *quetz_open(const char *url, GError **error)
{
	return hosted_open(&kind, url, error);
}
