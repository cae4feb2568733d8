/* The back end for anaconda.org, the one service with labels. */

#include <inttypes.h>

#include "base/fs.h"
#include "base/http/form.h"
#include "base/http/transfer.h"
#include "base/http/url.h"
#include "base/str.h"
#include "channel/backend/backend.h"
#include "channel/hosted/anaconda_config.h"
#include "channel/hosted/hosted.h"
#include "conda/condarc.h"
#include "conda/package.h"

#define MAX_STAGING_TRIES 3

/* `body` may be NULL. The result is the reply's JSON, or null if it holds none. */
static json_t *anaconda_call(const struct hosted *hosted, const char *method, const char *url,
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
	g_autoptr(HttpReply) reply = hosted_send(hosted, request, error);

	if (!reply)
		return NULL;
	json_t *answer = json_parse(reply->body->str, reply->body->len, "", NULL);

	return answer ? answer : json_null();
}

/* BASE/ACTION/OWNER/NAME/VERSION/SUBDIR/FILE */
static char *anaconda_file_url(const struct hosted *hosted, const char *action,
			       const struct service_package *package)
{
	return url_join(hosted->base, action, hosted->channel, package->name, package->version,
			package->path);
}

/*
 * Returns what is there now. Another publisher may create it at the same moment, which is as good,
 * and gives JSON's null.
 */
static json_t *create_if_absent(const struct hosted *hosted, const char *url, const json_t *content,
				GError **error)
{
	g_autoptr(GError) cause = NULL;
	json_t *there = anaconda_call(hosted, "GET", url, NULL, &cause);

	if (error_is(cause, ERR_NOT_FOUND)) {
		g_clear_error(&cause);
		there = anaconda_call(hosted, "POST", url, content, &cause);
		if (error_is(cause, ERR_CONFLICT))
			return json_null();
	}
	return there ? there : or_null(fail_with(error, &cause));
}

static json_t *describe_package(const struct service_package *package, bool is_private)
{
	g_autoptr(PackageInfo) info = package_info_read(package->file, STRV("about.json"), NULL);
	g_autoptr(json_t) about = info ? package_info_json(info, "about.json", NULL) : NULL;

	return json_pack("{s:b, s:b, s:{s:s, s:[s], s:s, s:{s:s?, s:s?, s:s?}}}", "public",
			 !is_private, "publish", false, "public_attrs", "name", package->name,
			 "package_types", "conda", "summary", json_get_text(about, "summary") ?: "",
			 "license", "name", package->record->license, "url",
			 json_get_text(about, "license_url"), "family",
			 package->record->license_family);
}

static bool create_release(const struct hosted *hosted, const struct service_package *package,
			   GError **error)
{
	g_autofree char *package_url =
		url_join(hosted->base, "package", hosted->channel, package->name);
	g_autofree char *release_url =
		url_join(hosted->base, "release", hosted->channel, package->name, package->version);
	g_autoptr(json_t) description = describe_package(package, hosted->service.creates_private);
	g_autoptr(json_t) release =
		json_pack("{s:[], s:b, s:n}", "requirements", "announce", false, "description");
	g_autoptr(json_t) stored = create_if_absent(hosted, package_url, description, error);

	if (hosted->service.creates_private && json_is_true(json_object_get(stored, "public")))
		report_warning("%s will be public, as the package %s is public already\n"
			       "hint: make that package private on the site",
			       package->path, package->name);
	g_autoptr(json_t) created =
		stored ? create_if_absent(hosted, release_url, release, error) : NULL;

	return created != NULL;
}

static json_t *describe_file(const struct service_package *package, const char *label)
{
	json_t *attributes = json_deep_copy(package->record->stored);

	for (const char *const *digest = STRV("md5", "sha256", "size"); *digest; digest++)
		json_object_del(attributes, *digest);
	return json_pack("{s:s, s:n, s:o, s:[s], s:s}", "distribution_type", "conda", "description",
			 "attrs", attributes, "channels", label, "sha256", package->record->sha256);
}

/* The service's own first step of an upload. A release vanishes with its last file, so a prune
 * elsewhere can undo create_release. */
static json_t *announce_upload(const struct hosted *hosted, const struct service_package *package,
			       const char *label, GError **error)
{
	g_autofree char *url = anaconda_file_url(hosted, "stage", package);
	g_autoptr(json_t) file = describe_file(package, label);

	for (int tries = 1;; tries++) {
		g_autoptr(GError) cause = NULL;
		json_t *announced = create_release(hosted, package, &cause)
					    ? anaconda_call(hosted, "POST", url, file, &cause)
					    : NULL;

		if (announced)
			return announced;
		if (!error_is(cause, ERR_NOT_FOUND))
			return or_null(fail_with(error, &cause));
		if (tries < MAX_STAGING_TRIES)
			continue;
		fail_as(&cause, ERR_FAILED);
		fail_hint(&cause, "check that the owner '%s' exists", hosted->channel);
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
static bool send_to_storage(const json_t *announced, const struct service_package *package,
			    struct task *task, GError **error)
{
	struct form_file file = { "file", service_package_file_name(package),
				  .content = service_package_content(package) };
	struct http_request request = { .url = json_get_text(announced, "post_url"),
					.auth = &(struct http_auth){ 0 },
					.task = task };
	g_autofree char *size = g_strdup_printf("%" PRIu64, file.content.size);
	g_autofree char *md5 = base64_of_md5(package->record->md5);
	g_autoptr(Form) form = form_new();
	const char *name;
	json_t *value;

	json_object_foreach(json_object_get(announced, "form_data"), name, value)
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

static bool commit(const struct hosted *hosted, const struct service_package *package, json_t *id,
		   GError **error)
{
	g_autofree char *url = anaconda_file_url(hosted, "commit", package);
	g_autofree char *file_url = anaconda_file_url(hosted, "dist", package);
	g_autoptr(json_t) body = json_pack("{s:O}", "dist_id", id);
	g_autoptr(GError) cause = NULL;
	g_autoptr(json_t) committed = anaconda_call(hosted, "POST", url, body, &cause);

	if (committed)
		return true;
	/* A commit whose reply was lost is refused the second time, with the file in place. */
	g_autoptr(json_t) existing = anaconda_call(hosted, "GET", file_url, NULL, NULL);

	if (existing || error_is(cause, ERR_NOT_FOUND))
		fail_as(&cause, existing ? ERR_CONFLICT : ERR_FAILED);
	return fail_with(error, &cause);
}

static bool anaconda_add(struct service *service, const struct service_package *package,
			 const char *label, struct task *task, GError **error)
{
	const struct hosted *hosted = hosted_of(service);
	g_autoptr(json_t) announced = announce_upload(hosted, package, label, error);
	json_t *id = json_object_get(announced, "dist_id");

	if (!announced)
		return false;
	if (!id || !json_get_text(announced, "post_url"))
		return fail(error, ERR_FAILED, "%s did not say where to upload %s", hosted->base,
			    package->path);
	return send_to_storage(announced, package, task, error) &&
	       commit(hosted, package, id, error);
}

/* The token in the path is what shows an owner's private packages. */
static char *owner_url(const struct hosted *hosted, const char *host, GError **error)
{
	const char *token = hosted->credentials.token;
	g_autoptr(GUri) parsed = url_parse(NULL, host, error);

	if (!parsed)
		return or_null(fail_context(error, "the download host of %s", hosted->base));
	g_autofree char *origin =
		g_uri_join(G_URI_FLAGS_ENCODED, g_uri_get_scheme(parsed), NULL,
			   g_uri_get_host(parsed), g_uri_get_port(parsed), "", NULL, NULL);
	g_autofree char *root = token ? url_join(origin, "t", token) : g_strdup(origin);

	return url_join(root, g_uri_get_path(parsed) + (*g_uri_get_path(parsed) == '/'),
			hosted->channel);
}

/* For a server that does not say where its downloads are. */
static char *unadvertised_url(const struct hosted *hosted, GError **error)
{
	bool has_alias;

	if (!condarc_has_alias(&has_alias, error))
		return NULL;
	if (has_alias || str_equal(hosted->base, ANACONDA_PUBLIC_API))
		return condarc_channel_url(hosted->channel, error);
	return url_join(hosted->base, hosted->channel);
}

static char *find_reading_url(struct hosted *hosted, GError **error)
{
	g_autofree char *chosen = credentials_from_variables(STRV("ANACONDA_DOWNLOAD_URL"));

	if (chosen)
		return owner_url(hosted, chosen, error);
	g_autofree char *root = g_strconcat(hosted->base, "/", NULL);
	g_autoptr(GError) cause = NULL;
	g_autoptr(json_t) about = anaconda_call(hosted, "GET", root, NULL, &cause);
	const char *advertised = json_get_text(about, "conda_url");

	if (error_is(cause, ERR_NO_ANSWER) || error_is(cause, ERR_CANCELLED))
		return or_null(fail_with(error, &cause));
	return advertised ? owner_url(hosted, advertised, error) : unadvertised_url(hosted, error);
}

/* The service may have no SHA-256 for a file, and a download can lag far behind an upload. */
static const char *sha256_of(const json_t *file, const struct package_record *ours)
{
	const char *sha256 = json_get_text(file, "sha256");

	if (sha256 && str_is_hex(sha256, 64))
		return sha256;
	bool is_ours = ours && ours->md5 && str_equal(json_get_text(file, "md5"), ours->md5) &&
		       (uint64_t)json_get_int(file, "size") == ours->size;

	return is_ours ? ours->sha256 : NULL;
}

static GPtrArray *labels_of(const json_t *file)
{
	GPtrArray *labels = json_to_strings(json_object_get(file, "labels"));
	guint index;

	if (g_ptr_array_find_with_equal_func(labels, LABEL_NONE, g_str_equal, &index))
		g_ptr_array_remove_index(labels, index);
	return labels;
}

static bool anaconda_find(struct service *service, const struct service_package *package,
			  struct service_file *found, GError **error)
{
	const struct hosted *hosted = hosted_of(service);
	g_autofree char *url = anaconda_file_url(hosted, "dist", package);
	g_autoptr(json_t) file = anaconda_call(hosted, "GET", url, NULL, error);

	if (!file)
		return false;
	if (!json_is_integer(json_object_get(file, "size")))
		return fail(error, ERR_FAILED, "GET %s: the reply does not describe a file", url);
	found->object = object_info_of((uint64_t)json_get_int(file, "size"),
				       sha256_of(file, package->record));
	found->labels = labels_of(file);
	return true;
}

/* A call that has nothing to undo if what it names is absent. */
static bool call_delete(const struct hosted *hosted, const char *url, const json_t *body,
			GError **error)
{
	g_autoptr(GError) cause = NULL;
	g_autoptr(json_t) done = anaconda_call(hosted, "DELETE", url, body, &cause);

	return done || error_is(cause, ERR_NOT_FOUND) || fail_with(error, &cause);
}

static bool anaconda_erase(struct service *service, const struct service_package *package,
			   GError **error)
{
	g_autofree char *url = anaconda_file_url(hosted_of(service), "dist", package);

	return call_delete(hosted_of(service), url, NULL, error);
}

/* The API calls a label a channel. A slash in its name must not split the path. */
static char *label_url(const struct hosted *hosted, const char *label)
{
	g_autofree char *labels = url_join(hosted->base, "channels", hosted->channel);
	g_autofree char *escaped = url_escape(label);

	return g_strconcat(labels, "/", escaped, NULL);
}

static bool anaconda_set_label(struct service *service, const struct service_package *package,
			       const char *label, bool present, GError **error)
{
	const struct hosted *hosted = hosted_of(service);

	/* To the service, a missing field means every file that the owner has. */
	if (str_empty(package->name) || str_empty(package->version) || str_empty(package->path))
		return fail(error, ERR_FAILED, "refusing to label a file that is not fully named");
	g_autofree char *url = label_url(hosted, label);
	g_autoptr(json_t) file =
		json_pack("{s:o, s:o, s:o}", "package", json_text(package->name), "version",
			  json_text(package->version), "basename", json_text(package->path));

	if (!present)
		return call_delete(hosted, url, file, error);
	g_autoptr(json_t) done = anaconda_call(hosted, "POST", url, file, error);

	return done != NULL;
}

static bool anaconda_copy_label(struct service *service, const char *from, const char *to,
				GError **error)
{
	g_autofree char *source = label_url(hosted_of(service), from);
	g_autofree char *target = url_escape(to);
	g_autofree char *url = g_strconcat(source, "/copy/", target, NULL);
	g_autoptr(json_t) done = anaconda_call(hosted_of(service), "POST", url, NULL, error);

	return done != NULL;
}

static const struct hosted_kind kind = {
	.ops = { anaconda_find, anaconda_add, anaconda_erase, anaconda_set_label,
		 anaconda_copy_label, .has_private_packages = true },
	.form = "anaconda://OWNER",
	.url_variable = "ANACONDA_SERVER_URL",
	.token_variables = STRV("BINSTAR_API_TOKEN", "ANACONDA_API_TOKEN", "ANACONDA_API_KEY"),
	.token_header = "Authorization: token ",
	.reading_url = find_reading_url,
};

struct service *anaconda_open(const char *url, GError **error)
{
	const char *name = strstr(url, "://") + 3;
	g_autofree char *owner =
		g_strndup(name, strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-"));
	const char *rest = name + strlen(owner);

	if (!*owner || *owner == '.' || rest[strspn(rest, "/")])
		return or_null(fail(error, ERR_INVALID, "the channel's URL must be %s", kind.form));
	g_autofree char *api = credentials_from_variables(STRV(kind.url_variable));

	if (!api)
		api = anaconda_configured_api(error);
	if (!api)
		return NULL;
	g_autofree char *token = credentials_anaconda_token(api);

	return hosted_open_at(&kind, api, owner, token, error);
}
