#include "channel/hosted/anaconda_api.h"

#include <inttypes.h>

#include "base/http/form.h"
#include "base/http/url.h"
#include "base/str.h"
#include "conda/package.h"

#define MAX_STAGING_TRIES 3

json_t *anaconda_call(const struct service *service, const char *method, const char *url,
		      const json_t *body, GError **error)
{
	g_autofree char *text = body ? json_compact(body) : NULL;
	struct http_piece piece = { text, .size = text ? strlen(text) : 0 };
	struct http_request request = {
		method,
		url,
		STRV("Accept: application/json", "Content-Type: application/json",
		     "x-binstar-api-version: 1.14.1"),
		.body = text ? &piece : NULL,
		.body_pieces = text ? 1 : 0,
	};
	g_autoptr(HttpReply) reply = service_send(service, request, error);

	if (!reply)
		return NULL;
	json_t *answer = json_parse(reply->body->str, reply->body->len, "", NULL);

	return answer ? answer : json_null();
}

char *anaconda_file_url(const struct service *service, const char *action,
			const struct service_package *package)
{
	return url_join(service->base, action, service->channel, package->name, package->version,
			package->path);
}

/* Another publisher may create it at the same moment, which is as good. */
static bool create_if_absent(const struct service *service, const char *url, const json_t *content,
			     GError **error)
{
	g_autoptr(GError) cause = NULL;
	g_autoptr(json_t) existing = anaconda_call(service, "GET", url, NULL, &cause);

	if (!error_is(cause, ERR_NOT_FOUND))
		return existing || fail_with(error, &cause);
	g_clear_error(&cause);
	g_autoptr(json_t) created = anaconda_call(service, "POST", url, content, &cause);

	return created || error_is(cause, ERR_CONFLICT) || fail_with(error, &cause);
}

static json_t *describe_package(const struct service_package *package)
{
	g_autoptr(PackageInfo) info = package_info_read(package->file, STRV("about.json"), NULL);
	g_autoptr(json_t) about = info ? package_info_json(info, "about.json", NULL) : NULL;

	return json_pack("{s:b, s:b, s:{s:s, s:[s], s:s, s:{s:s?, s:s?, s:s?}}}", "public", true,
			 "publish", false, "public_attrs", "name", package->name, "package_types",
			 "conda", "summary", json_get_text(about, "summary") ?: "", "license",
			 "name", json_get_text(package->record, "license"), "url",
			 json_get_text(about, "license_url"), "family",
			 json_get_text(package->record, "license_family"));
}

static bool create_release(const struct service *service, const struct service_package *package,
			   GError **error)
{
	g_autofree char *package_url =
		url_join(service->base, "package", service->channel, package->name);
	g_autofree char *release_url = url_join(service->base, "release", service->channel,
						package->name, package->version);
	g_autoptr(json_t) description = describe_package(package);
	g_autoptr(json_t) release =
		json_pack("{s:[], s:b, s:n}", "requirements", "announce", false, "description");

	return create_if_absent(service, package_url, description, error) &&
	       create_if_absent(service, release_url, release, error);
}

static json_t *describe_file(const struct service_package *package, const char *label)
{
	json_t *attributes = json_deep_copy(package->record);

	for (const char *const *digest = STRV("md5", "sha256", "size"); *digest; digest++)
		json_object_del(attributes, *digest);
	return json_pack("{s:s, s:n, s:o, s:[s], s:s}", "distribution_type", "conda", "description",
			 "attrs", attributes, "channels", label, "sha256",
			 json_get_text(package->record, "sha256"));
}

/* A release vanishes with its last file, so a prune elsewhere can undo create_release. */
static json_t *stage(const struct service *service, const struct service_package *package,
		     const char *label, GError **error)
{
	g_autofree char *url = anaconda_file_url(service, "stage", package);
	g_autoptr(json_t) file = describe_file(package, label);

	for (int tries = 1;; tries++) {
		g_autoptr(GError) cause = NULL;
		json_t *staged = create_release(service, package, &cause)
					 ? anaconda_call(service, "POST", url, file, &cause)
					 : NULL;

		if (staged)
			return staged;
		if (!error_is(cause, ERR_NOT_FOUND))
			return or_null(fail_with(error, &cause));
		if (tries < MAX_STAGING_TRIES)
			continue;
		fail_as(&cause, ERR_FAILED);
		fail_hint(&cause, "check that the owner '%s' exists", service->channel);
		return or_null(fail_with(error, &cause));
	}
}

static char *base64_of_md5(const char *hex)
{
	guchar bytes[16];

	for (size_t i = 0; i < sizeof bytes; i++)
		bytes[i] = (guchar)(g_ascii_xdigit_value(hex[2 * i]) * 16 +
				    g_ascii_xdigit_value(hex[2 * i + 1]));
	return g_base64_encode(bytes, sizeof bytes);
}

/* The storage is another party's, and never sees the token. */
static bool send_to_storage(const json_t *staged, const struct service_package *package,
			    struct task *task, GError **error)
{
	struct form_file file = { "file", service_package_file_name(package),
				  .content = service_package_content(package) };
	struct http_request request = { .url = json_get_text(staged, "post_url"),
					.auth = &(struct http_auth){ 0 },
					.task = task };
	g_autofree char *size = g_strdup_printf("%" PRIu64, file.content.size);
	g_autofree char *md5 = base64_of_md5(json_get_text(package->record, "md5"));
	g_autoptr(Form) form = form_new();
	const char *name;
	json_t *value;

	json_object_foreach(json_object_get(staged, "form_data"), name, value)
		if (json_is_string(value) &&
		    !g_strv_contains(STRV("Content-Length", "Content-MD5"), name))
			form_add_field(form, name, json_string_value(value));
	form_add_field(form, "Content-Length", size);
	form_add_field(form, "Content-MD5", md5);
	form_finish(form, &file, &request);
	task_phase(task, "uploading", http_request_body_size(&request));
	g_autoptr(HttpReply) reply = http_send(&request, error);

	return reply && (http_reply_check_data(reply, error) || fail_as(error, ERR_FAILED));
}

static bool commit(const struct service *service, const struct service_package *package, json_t *id,
		   GError **error)
{
	g_autofree char *url = anaconda_file_url(service, "commit", package);
	g_autofree char *file_url = anaconda_file_url(service, "dist", package);
	g_autoptr(json_t) body = json_pack("{s:O}", "dist_id", id);
	g_autoptr(GError) cause = NULL;
	g_autoptr(json_t) committed = anaconda_call(service, "POST", url, body, &cause);

	if (committed)
		return true;
	/* A commit whose reply was lost is refused the second time, with the file in place. */
	g_autoptr(json_t) existing = anaconda_call(service, "GET", file_url, NULL, NULL);

	if (existing || error_is(cause, ERR_NOT_FOUND))
		fail_as(&cause, existing ? ERR_CONFLICT : ERR_FAILED);
	return fail_with(error, &cause);
}

bool anaconda_add(struct backend *backend, const struct service_package *package, const char *label,
		  struct task *task, GError **error)
{
	const struct service *service = service_of(backend);
	g_autoptr(json_t) staged = stage(service, package, label, error);
	json_t *id = json_object_get(staged, "dist_id");

	if (!staged)
		return false;
	if (!id || !json_get_text(staged, "post_url"))
		return fail(error, ERR_FAILED, "%s did not say where to upload %s", service->base,
			    package->path);
	return send_to_storage(staged, package, task, error) && commit(service, package, id, error);
}
