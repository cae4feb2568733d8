/* The back end for anaconda.org, the one service with labels. */
#include "channel/hosted/anaconda_api.h"

#include "base/fs.h"
#include "base/http/url.h"
#include "base/str.h"
#include "base/yaml/yaml.h"
#include "channel/backend/object_info.h"
#include "conda/condarc.h"

#define PUBLIC_API "https://api.anaconda.org"

static char *find_reading_url(struct service *service, GError **error);

static const struct service_kind kind = {
	.form = "anaconda://OWNER",
	.url_variable = "ANACONDA_SERVER_URL",
	.token_variables = STRV("BINSTAR_API_TOKEN", "ANACONDA_API_TOKEN", "ANACONDA_API_KEY"),
	.token_header = "Authorization: token ",
	.reading_url = find_reading_url,
};

static char *config_path(void)
{
	const char *folder = g_getenv("BINSTAR_CONFIG_DIR");

	return str_empty(folder)
		       ? path_join(g_get_home_dir(), ".continuum/anaconda-client/config.yaml")
		       : path_join(folder, "data/config.yaml");
}

/* From what `anaconda config` writes: the default site's URL, else `url`. */
static char *configured_api(GError **error)
{
	g_autofree char *path = config_path();
	size_t size;

	if (!fs_exists(path))
		return g_strdup(PUBLIC_API);
	g_autofree char *text = fs_read(path, CREDENTIALS_MAX_BYTES, &size, error);
	g_autoptr(json_t) config = text ? yaml_parse_json(text, size, path, error) : NULL;
	const char *site = json_get_text(config, "default_site");
	const char *url =
		site ? json_get_text(json_object_get(json_object_get(config, "sites"), site), "url")
		     : NULL;

	if (!url)
		url = json_get_text(config, "url");
	return config ? g_strdup(url ? url : PUBLIC_API) : NULL;
}

static struct backend *anaconda_open(const char *url, GError **error)
{
	const char *name = strstr(url, "://") + 3;
	g_autofree char *owner =
		g_strndup(name, strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-"));
	const char *rest = name + strlen(owner);

	if (!*owner || *owner == '.' || rest[strspn(rest, "/")])
		return or_null(fail(error, ERR_INVALID, "the channel's URL must be %s", kind.form));
	g_autofree char *api = credentials_from_variables(STRV(kind.url_variable));

	if (!api)
		api = configured_api(error);
	if (!api)
		return NULL;
	g_autofree char *token = credentials_anaconda_token(api);

	return service_open_at(&kind, api, owner, token, error);
}

/* The token in the path is what shows an owner's private packages. */
static char *owner_url(const struct service *service, const char *host, GError **error)
{
	const char *token = service->credentials.token;
	g_autoptr(GUri) parsed = url_parse(NULL, host, error);

	if (!parsed)
		return or_null(fail_context(error, "the download host of %s", service->base));
	g_autofree char *origin =
		g_uri_join(G_URI_FLAGS_ENCODED, g_uri_get_scheme(parsed), NULL,
			   g_uri_get_host(parsed), g_uri_get_port(parsed), "", NULL, NULL);
	g_autofree char *root = token ? url_join(origin, "t", token) : g_strdup(origin);

	return url_join(root, g_uri_get_path(parsed) + (*g_uri_get_path(parsed) == '/'),
			service->channel);
}

/* For a server that does not say where its downloads are. */
static char *unadvertised_url(const struct service *service, GError **error)
{
	g_autoptr(json_t) settings = condarc_settings(error);

	if (!settings)
		return NULL;
	if (json_get_text(settings, "channel_alias") || str_equal(service->base, PUBLIC_API))
		return condarc_channel_url(service->channel, error);
	return url_join(service->base, service->channel);
}

static char *find_reading_url(struct service *service, GError **error)
{
	g_autofree char *chosen = credentials_from_variables(STRV("ANACONDA_DOWNLOAD_URL"));

	if (chosen)
		return owner_url(service, chosen, error);
	g_autofree char *root = g_strconcat(service->base, "/", NULL);
	g_autoptr(GError) cause = NULL;
	g_autoptr(json_t) about = anaconda_call(service, "GET", root, NULL, &cause);
	const char *advertised = json_get_text(about, "conda_url");

	if (error_is(cause, ERR_NO_ANSWER) || error_is(cause, ERR_CANCELLED))
		return or_null(fail_with(error, &cause));
	return advertised ? owner_url(service, advertised, error)
			  : unadvertised_url(service, error);
}

/* The service may have no SHA-256 for a file, and a download can lag far behind an upload. */
static const char *sha256_of(const json_t *file, const json_t *our_record)
{
	const char *sha256 = json_get_text(file, "sha256");

	if (sha256 && str_is_hex(sha256, 64))
		return sha256;
	for (const char *const *key = STRV("md5", "size"); *key; key++)
		if (!json_equal(json_object_get(file, *key), json_object_get(our_record, *key)))
			return NULL;
	return json_get_text(our_record, "sha256");
}

static bool anaconda_find(struct backend *backend, const struct service_package *package,
			  struct object_info *info, GError **error)
{
	const struct service *service = service_of(backend);
	g_autofree char *url = anaconda_file_url(service, "dist", package);
	g_autoptr(json_t) file = anaconda_call(service, "GET", url, NULL, error);

	if (!file)
		return false;
	if (!json_is_integer(json_object_get(file, "size")))
		return fail(error, ERR_FAILED, "GET %s: the reply does not describe a file", url);
	*info = object_info_of((uint64_t)json_get_int(file, "size"),
			       sha256_of(file, package->record));
	info->labels = json_to_strings(json_object_get(file, "labels"));
	return true;
}

/* A call that has nothing to undo if what it names is absent. */
static bool call_delete(const struct service *service, const char *url, const json_t *body,
			GError **error)
{
	g_autoptr(GError) cause = NULL;
	g_autoptr(json_t) done = anaconda_call(service, "DELETE", url, body, &cause);

	return done || error_is(cause, ERR_NOT_FOUND) || fail_with(error, &cause);
}

static bool anaconda_erase(struct backend *backend, const struct service_package *package,
			   GError **error)
{
	g_autofree char *url = anaconda_file_url(service_of(backend), "dist", package);

	return call_delete(service_of(backend), url, NULL, error);
}

/* The API calls a label a channel. A slash in its name must not split the path. */
static char *label_url(const struct service *service, const char *label)
{
	g_autofree char *labels = url_join(service->base, "channels", service->channel);
	g_autofree char *escaped = url_escape(label);

	return g_strconcat(labels, "/", escaped, NULL);
}

static bool anaconda_set_label(struct backend *backend, const struct service_package *package,
			       const char *label, bool present, GError **error)
{
	const struct service *service = service_of(backend);

	/* To the service, a missing field means every file that the owner has. */
	if (str_empty(package->name) || str_empty(package->version) || str_empty(package->path))
		return fail(error, ERR_FAILED, "refusing to label a file that is not fully named");
	g_autofree char *url = label_url(service, label);
	g_autoptr(json_t) file =
		json_pack("{s:o, s:o, s:o}", "package", json_text(package->name), "version",
			  json_text(package->version), "basename", json_text(package->path));

	if (!present)
		return call_delete(service, url, file, error);
	g_autoptr(json_t) done = anaconda_call(service, "POST", url, file, error);

	return done != NULL;
}

static bool anaconda_copy_label(struct backend *backend, const char *from, const char *to,
				GError **error)
{
	g_autofree char *source = label_url(service_of(backend), from);
	g_autofree char *target = url_escape(to);
	g_autofree char *url = g_strconcat(source, "/copy/", target, NULL);
	g_autoptr(json_t) done = anaconda_call(service_of(backend), "POST", url, NULL, error);

	return done != NULL;
}

const struct backend_ops backend_anaconda = {
	.scheme = "anaconda",
	.open = anaconda_open,
	SERVICE_OPERATIONS,
	.find = anaconda_find,
	.add = anaconda_add,
	.erase = anaconda_erase,
	.set_label = anaconda_set_label,
	.copy_label = anaconda_copy_label,
};
