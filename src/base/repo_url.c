#include "base/repo_url.h"

#include "base/fs.h"
#include "base/redact.h"
#include "base/str.h"

/* As git reads it: a colon before any slash makes `host:path`, or a URL. */
static bool is_plain_path(const char *url)
{
	return url[strcspn(url, ":/")] != ':';
}

static char *without_trailing_slashes(const char *url)
{
	size_t length = strlen(url);

	while (length > 1 && url[length - 1] == '/')
		length--;
	return g_strndup(url, length);
}

char *repo_url_local_path(const char *url)
{
	return is_plain_path(url) ? g_strdup(url) : g_filename_from_uri(url, NULL, NULL);
}

bool repo_url_is_local(const char *url)
{
	g_autofree char *path = repo_url_local_path(url);

	return path != NULL;
}

char *repo_url_locate(const char *url, const char *folder)
{
	if (!is_plain_path(url) || g_path_is_absolute(url))
		return without_trailing_slashes(url);
	g_autofree char *path =
		g_str_has_prefix(url, "~/") ? path_expand_home(url) : path_join(folder, url);

	return path_resolve(path);
}

char *repo_url_relative_to(const char *url, const char *parent_url)
{
	if (!g_str_has_prefix(url, "./") && !g_str_has_prefix(url, "../"))
		return g_strdup(url);
	g_autofree char *base = without_trailing_slashes(parent_url);
	const char *separator = "/";

	for (; g_str_has_prefix(url, "./") || g_str_has_prefix(url, "../");
	     url = strchr(url, '/') + 1) {
		char *cut = strrchr(base, '/') ? strrchr(base, '/') : strrchr(base, ':');

		if (url[1] == '.' && cut) {
			separator = *cut == ':' ? ":" : "/";
			*cut = '\0';
		}
	}
	return g_strconcat(base, separator, url, NULL);
}

static void drop_suffix(char *text, const char *suffix)
{
	if (g_str_has_suffix(text, suffix))
		text[strlen(text) - strlen(suffix)] = '\0';
}

char *repo_url_identity(const char *url)
{
	g_autofree char *path = repo_url_local_path(url);
	g_autofree char *plain = path ? g_steal_pointer(&path) : redact_url(url);
	char *identity = without_trailing_slashes(plain);

	drop_suffix(identity, "/.git");
	drop_suffix(identity, ".git");
	return identity;
}

bool repo_url_same(const char *a, const char *b)
{
	g_autofree char *first = repo_url_identity(a);
	g_autofree char *second = repo_url_identity(b);

	return str_equal(first, second);
}

/* "host/group/name" for each way to reach a remote repository, or a local one's real path. */
static char *address_of(const char *url)
{
	g_autofree char *identity = repo_url_identity(url);

	if (repo_url_is_local(identity))
		return path_resolve(identity);
	const char *scheme_end = strstr(identity, "://");
	const char *host = scheme_end ? scheme_end + strlen("://") : identity;
	const char *user_end = memchr(host, '@', strcspn(host, "/"));

	host = user_end ? user_end + 1 : host;
	const char *path = host + strcspn(host, scheme_end ? "/" : ":");
	g_autofree char *address = g_strdup_printf("%.*s/%s", (int)strcspn(host, ":/"), host,
						   path + strspn(path, ":/"));

	return g_ascii_strdown(address, -1);
}

bool repo_url_alike(const char *a, const char *b)
{
	g_autofree char *first = address_of(a);
	g_autofree char *second = address_of(b);

	return str_equal(first, second);
}

char *repo_url_base_name(const char *url)
{
	g_autofree char *identity = repo_url_identity(url);
	const char *name = identity + strlen(identity);

	while (name > identity && name[-1] != '/' && name[-1] != ':')
		name--;
	return g_strdup(*name ? name : "source");
}

char *repo_url_follow(const char *url, const char *parent_url, GError **error)
{
	g_autofree char *full = repo_url_relative_to(url, parent_url);

	if (!repo_url_is_local(full))
		return without_trailing_slashes(full);
	g_autofree char *parent = repo_url_local_path(parent_url);

	if (parent)
		return repo_url_locate(full, parent);
	return or_null(fail(error, ERR_INVALID,
			    "a remote repository may not point at the local path %s", full));
}

bool repo_url_is_relative(const char *url)
{
	return is_plain_path(url) && !g_path_is_absolute(url) && !g_str_has_prefix(url, "~/");
}

/* The repository's https:// or http:// page, also for an SSH address; NULL for a local one. */
static char *repo_url_web_page(const char *url)
{
	if (repo_url_is_local(url))
		return NULL;
	g_autofree char *identity = repo_url_identity(url);
	char *colon = strchr(identity, ':');

	if (!colon)
		return NULL;
	if (g_str_has_prefix(identity, "https://") || g_str_has_prefix(identity, "http://"))
		return g_steal_pointer(&identity);
	if (!g_str_has_prefix(colon, "://")) {
		*colon = '/';
		str_replace(&identity, g_strconcat("ssh://", identity, NULL));
	}
	g_autoptr(GUri) uri = g_uri_parse(identity, G_URI_FLAGS_ENCODED, NULL);

	if (!uri || str_empty(g_uri_get_host(uri)))
		return NULL;
	return g_strconcat("https://", g_uri_get_host(uri), g_uri_get_path(uri), NULL);
}

char *repo_url_commit_page(const char *url, const char *commit)
{
	g_autofree char *page = url ? repo_url_web_page(url) : NULL;

	if (!page || !str_is_hex(commit, strlen(commit)))
		return NULL;
	if (strstr(page, "://bitbucket.org/"))
		return g_strconcat(page, "/commits/", commit, NULL);
	return g_strconcat(page, strstr(page, "://gitlab.") ? "/-/commit/" : "/commit/", commit,
			   NULL);
}

char *repo_url_compare_page(const char *url, const char *from, const char *to)
{
	g_autofree char *page = url ? repo_url_web_page(url) : NULL;
	bool is_gitlab = page && strstr(page, "://gitlab.");

	if (!is_gitlab && !(page && strstr(page, "://github.")))
		return NULL;
	return g_strconcat(page, is_gitlab ? "/-/compare/" : "/compare/", from, "...", to, NULL);
}
