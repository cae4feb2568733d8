/* The back end for prefix.dev. */
#include "channel/hosted/service.h"

#include <inttypes.h>

#include "base/http/form.h"
#include "base/http/url.h"
#include "base/str.h"

static const struct service_kind kind = {
	.form = "prefix://HOST/CHANNEL",
	.url_variable = "PREFIX_SERVER_URL",
	.token_variables = STRV("PREFIX_API_KEY"),
	.token_header = "Authorization: Bearer ",
	.client_path = "",
	.nested_names = true,
};

static struct backend *prefix_open(const char *url, GError **error)
{
	return service_open(&kind, url, error);
}

static bool prefix_add(struct backend *backend, const struct service_package *package,
		       const char *label G_GNUC_UNUSED, struct task *task, GError **error)
{
	const struct service *service = service_of(backend);
	g_autofree char *url = url_join(service->base, "api/v1/upload", service->channel);
	g_autoptr(GPtrArray) headers = strings_new();
	g_autoptr(Form) form = form_new();
	struct http_request request = { .url = url, .task = task };
	struct form_file file = { "file", service_package_file_name(package),
				  .content = service_package_content(package) };

	strings_addf(headers, "Content-Length: %" PRIu64, file.content.size);
	strings_addf(headers, "X-File-Name: %s", file.name);
	strings_addf(headers, "X-File-SHA256: %s", json_get_text(package->record, "sha256"));
	file.headers = strings_vector(headers);
	form_finish(form, &file, &request);
	return service_upload(service, request, error);
}

static bool prefix_erase(struct backend *backend, const struct service_package *package,
			 GError **error)
{
	const struct service *service = service_of(backend);
	g_autofree char *url =
		url_join(service->base, "api/v1/delete", service->channel, package->path);

	return service_delete(service, url, error);
}

const struct backend_ops backend_prefix = {
	.scheme = "prefix",
	.open = prefix_open,
	SERVICE_OPERATIONS,
	.find = service_find_as_client,
	.add = prefix_add,
	.erase = prefix_erase,
};
