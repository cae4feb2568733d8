#include "conda/condarc.h"

#include "base/fs.h"
#include "base/str.h"
#include "base/text_file.h"
#include "base/yaml/yaml.h"
#include "conda/client.h"

static const char *const setting_names[] = { "channels",          "channel_alias",
					     "custom_channels",   "custom_multichannels",
					     "mirrored_channels", "default_channels",
					     "use_only_tar_bz2",  NULL };

static void add_folder(GPtrArray *files, const char *folder)
{
	if (str_empty(folder))
		return;
	g_autofree char *parts = path_join(folder, "condarc.d");
	g_autoptr(GPtrArray) names = fs_list(parts, NULL);

	g_ptr_array_add(files, path_join(folder, ".condarc"));
	g_ptr_array_add(files, path_join(folder, "condarc"));
	for (guint i = 0; names && i < names->len; i++)
		if (g_str_has_suffix(names->pdata[i], ".yml") ||
		    g_str_has_suffix(names->pdata[i], ".yaml"))
			g_ptr_array_add(files, path_join(parts, names->pdata[i]));
	g_ptr_array_add(files, path_join(folder, ".mambarc"));
}

/* Where conda and mamba look, the least specific first. `root` may be NULL. */
static GPtrArray *config_files(const char *root)
{
	g_autofree char *xdg = path_join(g_get_user_config_dir(), "conda");
	g_autofree char *dot_conda = path_join(g_get_home_dir(), ".conda");
	GPtrArray *files = strings_new();

	add_folder(files, "/etc/conda");
	add_folder(files, "/var/lib/conda");
	add_folder(files, root);
	add_folder(files, g_getenv("CONDA_ROOT"));
	add_folder(files, g_getenv("MAMBA_ROOT_PREFIX"));
	add_folder(files, xdg);
	add_folder(files, dot_conda);
	g_ptr_array_add(files, path_join(g_get_home_dir(), ".condarc"));
	g_ptr_array_add(files, path_join(g_get_home_dir(), ".mambarc"));
	add_folder(files, g_getenv("CONDA_PREFIX"));
	for (const char *const *name = STRV("CONDARC", "MAMBARC"); *name; name++)
		if (g_getenv(*name))
			strings_add(files, g_getenv(*name));
	return files;
}

/* As in conda: lists are joined with the more specific first, and maps are merged. */
static void merge_setting(json_t *settings, const char *name, json_t *value)
{
	json_t *old = json_object_get(settings, name);

	if (!value || json_is_null(value))
		return;
	if (json_is_array(old) && json_is_array(value))
		json_array_extend(value, old);
	else if (json_is_object(old) && json_is_object(value))
		json_object_update_missing(value, old);
	json_object_set(settings, name, value);
}

/* Adds each string in `value`, borrowed. */
static void add_strings(GPtrArray *strings, json_t *value)
{
	const char *key;
	json_t *member;
	size_t i;

	json_array_foreach(value, i, member) {
		add_strings(strings, member);
	}
	json_object_foreach(value, key, member) {
		add_strings(strings, member);
	}
	if (json_is_string(value))
		g_ptr_array_add(strings, value);
}

/* One that is not set stays as it is written. */
static gboolean add_variable(const GMatchInfo *match, GString *text, gpointer data G_GNUC_UNUSED)
{
	g_autofree char *written = g_match_info_fetch(match, 0);
	g_autofree char *name = g_match_info_fetch(match, 1);

	g_string_append(text, g_getenv(name) ?: written);
	return false;
}

/* Clients expand $NAME and ${NAME}, which keeps tokens out of the file. */
static void expand_variables(json_t *settings)
{
	g_autoptr(GRegex) reference = g_regex_new("\\$(?|\\{(\\w+)\\}|(\\w+))", 0, 0, NULL);
	g_autoptr(GPtrArray) strings = g_ptr_array_new();

	add_strings(strings, settings);
	for (guint i = 0; i < strings->len; i++) {
		g_autofree char *text =
			g_regex_replace_eval(reference, json_string_value(strings->pdata[i]), -1, 0,
					     0, add_variable, NULL, NULL);

		json_string_set(strings->pdata[i], text);
	}
}

static bool merge_file(json_t *settings, const char *const *names, const char *path, GError **error)
{
	g_autoptr(json_t) root = yaml_read_settings(path, error);

	if (!root)
		return false;
	expand_variables(root);
	for (; *names; names++)
		merge_setting(settings, *names, json_object_get(root, *names));
	return true;
}

static json_t *read_files(const char *const *names, const char *root, GError **error)
{
	g_autoptr(GPtrArray) files = config_files(root);
	g_autoptr(json_t) settings = json_object();

	for (guint i = 0; i < files->len; i++)
		if (fs_is_file(files->pdata[i]) &&
		    !merge_file(settings, names, files->pdata[i], error))
			return NULL;
	return g_steal_pointer(&settings);
}

static void merge_variables(json_t *settings)
{
	g_auto(GStrv) names = g_strsplit(g_getenv("CONDA_CHANNELS") ?: "", ",", -1);
	g_autoptr(json_t) channels = json_array();
	const char *alias = g_getenv("MAMBA_CHANNEL_ALIAS") ?: g_getenv("CONDA_CHANNEL_ALIAS");

	for (char **name = names; *name; name++)
		json_array_append_new(channels, json_text(g_strstrip(*name)));
	merge_setting(settings, "channels", channels);
	if (!str_empty(alias))
		json_set_text(settings, "channel_alias", alias);
}

/* Each value ends in a slash, since an alias can end with its token. */
static char *as_words(const json_t *settings)
{
	g_autofree char *compact = json_compact(settings);
	GString *text = g_string_new(compact);

	g_string_replace(text, "\"", "/ ", 0);
	return g_string_free(text, false);
}

static json_t *read_settings(GError **error)
{
	g_autoptr(json_t) settings = read_files(setting_names, NULL, error);

	if (!settings)
		return NULL;
	merge_variables(settings);
	g_autofree char *words = as_words(settings);

	/* The solver reads them too, and may repeat them. */
	secret_set_add_setting(secrets_met(), "channels", words);
	return g_steal_pointer(&settings);
}

void condarc_add_secrets(struct secret_set *set)
{
	g_autoptr(json_t) settings = read_settings(NULL);
	g_autofree char *words = settings ? as_words(settings) : NULL;

	secret_set_add_urls(set, "channels", words);
}

GPtrArray *condarc_channels(GError **error)
{
	g_autoptr(json_t) settings = read_settings(error);

	if (!settings)
		return NULL;
	g_autoptr(GPtrArray) listed = json_to_strings(json_object_get(settings, "channels"));
	GPtrArray *channels = strings_new();

	for (guint i = 0; i < listed->len; i++)
		if (!str_empty(listed->pdata[i]) && !str_equal(listed->pdata[i], "nodefaults"))
			strings_add_unique(channels, listed->pdata[i]);
	return channels;
}

static char *url_below(const char *base, const char *name)
{
	char *url = g_build_path("/", base, name, NULL);

	while (g_str_has_suffix(url, "/"))
		url[strlen(url) - 1] = '\0';
	return url;
}

char *condarc_channel_url(const char *name, GError **error)
{
	char *url;

	if (!condarc_configured_url(name, &url, error) || url)
		return url;
	g_autoptr(SolverProgram) program = solver_program_find(NULL, NULL);

	if (program && program->channel_alias)
		return url_below(program->channel_alias, name);
	fail(error, ERR_NO_ANSWER, "cannot tell where the channel '%s' is", name);
	return or_null(fail_hint(error, "give its URL or path, set channel_alias in ~/.condarc, "
					"or install micromamba"));
}

char *condarc_digest(GError **error)
{
	g_autoptr(json_t) settings = read_settings(error);

	return settings ? json_sha256(settings) : NULL;
}

bool condarc_configured_url(const char *name, char **url, GError **error)
{
	g_autoptr(json_t) settings = read_settings(error);
	const json_t *custom = json_object_get(settings, "custom_channels");
	g_autofree char *first_part = g_strndup(name, strcspn(name, "/"));
	const char *base = json_get_text(custom, name) ?: json_get_text(custom, first_part);

	base = base ?: json_get_text(settings, "channel_alias");
	*url = base ? url_below(base, name) : NULL;
	return settings != NULL;
}

bool condarc_has_alias(bool *is_set, GError **error)
{
	g_autoptr(json_t) settings = read_settings(error);

	*is_set = json_get_text(settings, "channel_alias") != NULL;
	return settings != NULL;
}

void condarc_add_urls(GPtrArray *urls)
{
	g_autoptr(json_t) settings = read_settings(NULL);
	g_autoptr(GPtrArray) strings = g_ptr_array_new();

	add_strings(strings, settings);
	for (guint i = 0; i < strings->len; i++)
		if (http_is_url(json_string_value(strings->pdata[i])))
			strings_add(urls, json_string_value(strings->pdata[i]));
}

GPtrArray *condarc_folders(void)
{
	g_autoptr(json_t) settings = read_files(STRV("pkgs_dirs", "root_prefix"), NULL, NULL);
	GPtrArray *folders = json_to_strings(json_object_get(settings, "pkgs_dirs"));

	strings_add(folders, json_get_text(settings, "root_prefix") ?: "");
	return folders;
}

/* A variable such as $CONDA_SSL_VERIFY, else the files' value. NULL if it is empty. */
static char *route_setting(const json_t *settings, const char *name)
{
	g_autofree char *upper = g_ascii_strup(name, -1);
	g_autofree char *of_mamba = g_strconcat("MAMBA_", upper, NULL);
	g_autofree char *of_conda = g_strconcat("CONDA_", upper, NULL);
	const json_t *value = json_object_get(settings, name);
	const char *text = g_getenv(of_mamba) ?: g_getenv(of_conda);

	text = text ?: json_is_false(value) ? "false" : json_string_value(value);
	return str_empty(text) ? NULL : path_expand_home(text);
}

static void read_verification(const json_t *settings, struct http_route *route)
{
	g_autofree char *value = route_setting(settings, "ssl_verify");
	g_autofree char *word = g_ascii_strdown(value ?: "", -1);

	route->unverified = g_strv_contains(STRV("false", "<false>", "no", "off", "0"), word);
	if (value && fs_exists(value))
		route->authorities = g_steal_pointer(&value);
}

struct http_route *condarc_route(const char *root, GError **error)
{
	g_autoptr(json_t) settings = read_files(
		STRV("proxy_servers", "ssl_verify", "client_ssl_cert", "client_ssl_cert_key"), root,
		error);

	if (!settings)
		return NULL;
	struct http_route *route = g_new0(struct http_route, 1);
	g_autofree char *words = as_words(settings);

	secret_set_add_setting(secrets_met(), "proxy_servers", words);
	route->proxies = json_to_text_map(json_object_get(settings, "proxy_servers"));
	route->client_certificate = route_setting(settings, "client_ssl_cert");
	route->client_key = route_setting(settings, "client_ssl_cert_key");
	read_verification(settings, route);
	return route;
}

void condarc_route_free(struct http_route *route)
{
	if (!route)
		return;
	text_map_free(route->proxies);
	g_free(route->authorities);
	g_free(route->client_certificate);
	g_free(route->client_key);
	g_free(route);
}
