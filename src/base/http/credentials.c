#include "base/http/credentials.h"

#include "base/fs.h"
#include "base/http/url.h"
#include "base/str.h"

void credentials_clear(struct credentials *credentials)
{
	g_free(credentials->token);
	g_free(credentials->user);
	g_free(credentials->password);
	*credentials = (struct credentials){ 0 };
}

char *credentials_from_variables(const char *const *names)
{
	for (; *names; names++) {
		g_autofree char *value = g_strdup(g_getenv(*names));

		if (value && *g_strstrip(value))
			return g_steal_pointer(&value);
	}
	return NULL;
}

char *credentials_file_path(const char *variable, const char *in_home)
{
	const char *chosen = g_getenv(variable);

	return str_empty(chosen) ? path_join(g_get_home_dir(), in_home) : path_expand_home(chosen);
}

json_t *credentials_rattler_file(GError **error)
{
	g_autofree char *path =
		credentials_file_path("RATTLER_AUTH_FILE", ".rattler/credentials.json");
	size_t size;

	if (!fs_exists(path))
		return json_object();
	g_autofree char *text = fs_read(path, CREDENTIALS_MAX_BYTES, &size, error);

	if (!text)
		return NULL;
	/* The parser's own message quotes the text, which is secret. */
	json_error_t fault = { .line = 1, .column = 1 };
	g_autoptr(json_t) hosts = size ? json_loadb(text, size, 0, &fault) : json_object();

	if (!json_is_object(hosts))
		return or_null(fail(error, ERR_INVALID,
				    "%s:%d:%d: not a JSON object of credentials", path,
				    MAX(fault.line, 1), MAX(fault.column, 1)));
	return g_steal_pointer(&hosts);
}

/* For a.b.c the keys are a.b.c, *.a.b.c, *.b.c and *.c. */
static const json_t *rattler_entry(const json_t *hosts, const char *host)
{
	const json_t *entry = json_object_get(hosts, host);

	for (const char *domain = host; !entry && domain;) {
		g_autofree char *pattern = g_strconcat("*.", domain, NULL);
		const char *dot = strchr(domain, '.');

		entry = json_object_get(hosts, pattern);
		domain = dot ? dot + 1 : NULL;
	}
	return entry;
}

static bool from_rattler(const json_t *entry, struct credentials *found)
{
	const json_t *basic = json_object_get(entry, "BasicHTTP");
	const char *conda = json_get_text(entry, "CondaToken");
	const char *bearer = json_get_text(entry, "BearerToken");

	if (!bearer)
		bearer = json_get_text(json_object_get(entry, "OAuth"), "access_token");
	found->token = g_strdup(conda ? conda : bearer);
	found->token_in_path = conda != NULL;
	found->user = g_strdup(json_get_text(basic, "username"));
	found->password = g_strdup(json_get_text(basic, "password"));
	return found->token || found->user;
}

char *credentials_anaconda_token(const char *api_url)
{
	const char *chosen = g_getenv("BINSTAR_CONFIG_DIR");
	g_autofree char *bare =
		g_strndup(api_url, strlen(api_url) - g_str_has_suffix(api_url, "/"));
	g_autofree char *escaped = url_escape(bare);
	g_autofree char *name = g_strconcat(escaped, ".token", NULL);
	g_autofree char *current = str_empty(chosen)
					   ? path_join(g_get_user_config_dir(), "binstar", name)
					   : path_join(chosen, "data", name);
	g_autofree char *older =
		path_join(g_get_home_dir(), ".continuum/anaconda-client/tokens", name);
	g_autofree char *token =
		fs_read(fs_exists(current) ? current : older, CREDENTIALS_MAX_BYTES, NULL, NULL);

	return token && *g_strstrip(token) ? g_steal_pointer(&token) : NULL;
}

/* As in conda, a login to api.DOMAIN also opens the channels at conda.DOMAIN. */
static bool from_anaconda(GUri *url, struct credentials *found)
{
	const char *host = g_uri_get_host(url);

	if (!g_str_has_prefix(host, "conda."))
		return false;
	g_autofree char *api =
		g_strconcat(g_uri_get_scheme(url), "://api", strchr(host, '.'), NULL);

	found->token = credentials_anaconda_token(api);
	found->token_in_path = found->token != NULL;
	return found->token_in_path;
}

/* The next word, bare or in double quotes, or NULL at the end. */
static char *netrc_word(const char **at)
{
	const char *next = *at + strspn(*at, " \t\r\n");

	if (!*next)
		return NULL;
	GString *word = g_string_new(NULL);
	bool quoted = *next == '"';

	for (next += quoted; *next && (quoted ? *next != '"' : !g_ascii_isspace(*next)); next++) {
		if (quoted && *next == '\\' && next[1])
			next++;
		g_string_append_c(word, *next);
	}
	*at = next + (quoted && *next);
	return g_string_free(word, false);
}

/* The `default` entry is not used: it would go to every host that a recipe names. */
static void from_netrc(const char *host, struct credentials *found)
{
	g_autofree char *path = credentials_file_path("NETRC", ".netrc");
	g_autofree char *text = fs_read(path, CREDENTIALS_MAX_BYTES, NULL, NULL);
	bool ours = false;

	for (const char *at = text; at;) {
		g_autofree char *key = netrc_word(&at);

		if (!key || (ours && g_strv_contains(STRV("machine", "default"), key)))
			return;
		if (*key == '#')
			at = strchr(at, '\n');
		if (!g_strv_contains(STRV("machine", "login", "password", "account"), key))
			continue;
		g_autofree char *value = netrc_word(&at);

		if (str_equal(key, "machine"))
			ours = value && g_ascii_strcasecmp(value, host) == 0;
		else if (ours && str_equal(key, "login"))
			str_replace(&found->user, g_steal_pointer(&value));
		else if (ours && str_equal(key, "password"))
			str_replace(&found->password, g_steal_pointer(&value));
	}
}

static char *unescaped(const char *text)
{
	char *plain = g_uri_unescape_string(text, NULL);

	return plain ? plain : g_strdup(text);
}

bool credentials_find(GUri *url, struct credentials *found, GError **error)
{
	if (g_uri_get_user(url)) {
		found->user = unescaped(g_uri_get_user(url));
		found->password = unescaped(g_uri_get_password(url));
		return true;
	}
	g_autoptr(json_t) hosts = credentials_rattler_file(error);
	g_autofree char *host = g_ascii_strdown(g_uri_get_host(url), -1);

	if (!hosts)
		return false;
	if (!from_rattler(rattler_entry(hosts, host), found) && !from_anaconda(url, found))
		from_netrc(host, found);
	return true;
}
