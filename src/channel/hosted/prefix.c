/* The back end for prefix.dev. */
#include "channel/hosted/hosted.h"

#include <inttypes.h>

#include "base/http/form.h"
#include "base/http/url.h"
#include "base/str.h"

static bool prefix_add(struct service *service, const struct service_package *package,
		       const char *label G_GNUC_UNUSED, struct task *task, GError **error)
{
	const struct hosted *hosted = hosted_of(service);
	g_autofree char *url = url_join(hosted->base, "api/v1/upload", hosted->channel);
	g_autoptr(GPtrArray) headers = strings_new();
	g_autoptr(Form) form = form_new();
	struct http_request request = { .url = url, .task = task };
	struct form_file file = { "file", service_package_file_name(package),
				  .content = service_package_content(package) };

	strings_addf(headers, "Content-Length: %" PRIu64, file.content.size);
	strings_addf(headers, "X-File-Name: %s", file.name);
	strings_addf(headers, "X-File-SHA256: %s", package->record->sha256);
	file.headers = strings_vector(headers);
	form_finish(form, &file, &request);
	return hosted_upload(hosted, request, error);
}

static bool prefix_erase(struct service *service, const struct service_package *package,
			 GError **error)
{
	const struct hosted *hosted = hosted_of(service);
	g_autofree char *url =
		url_join(hosted->base, "api/v1/delete", hosted->channel, package->path);

	return hosted_delete(hosted, url, error);
}

static const struct hosted_kind kind = {
	.ops = { hosted_find_as_client, prefix_add, prefix_erase },
	.form = "prefix://HOST/CHANNEL",
	.url_variable = "PREFIX_SERVER_URL",
	.token_variables = STRV("PREFIX_API_KEY"),
	.token_header = "Authorization: Bearer ",
	.client_path = "",
	.nested_names = true,
};

struct service *prefix_open(const char *url, GError **error)
{
	return hosted_open(&kind, url, error);
}
