#include "base/archive_url.h"

#include "base/str.h"

#define MAX_URL_BYTES 2048

#define HOST "[^/]+"
#define OWNER_AND_NAME "[^/]+/[^/]+"
#define HASH "[0-9a-fA-F]{40}"
#define EXTENSION "\\.(?:tar(?:\\.(?:gz|bz2|xz|zst))?|tgz|tbz2?|zip)"
#define ANY_QUERY "(?:\\?.*)?$"

/* Any download site may have a folder called `archive`, so there the host's name must tell. */
#define FORGE_HOST                                                                                 \
	"(?:(?:git|github|gitlab|gitea|forge|forgejo)\\.[^/]+|"                                    \
	"(?:www\\.)?(?:github\\.com|gitee\\.com|codeberg\\.org|bitbucket\\.org)|"                  \
	"(?:api|codeload)\\.github\\.com|[^/]+\\.googlesource\\.com)"

/* Each is matched against HOST/PATH?QUERY, and captures the host, the repository and, last, the
 * ref. */
static struct form {
	const char *pattern;
	bool is_release_asset;
	GRegex *compiled;
} forms[] = {
	{ "^codeload\\.(" HOST ")/(" OWNER_AND_NAME
	  ")/(?:legacy\\.)?(?:tar\\.gz|zip)/([^?]+)" ANY_QUERY },
	{ "^api\\.(" HOST ")/repos/(" OWNER_AND_NAME ")/(?:tar|zip)ball/([^?]+)" ANY_QUERY },
	{ "^(" HOST ")/(" OWNER_AND_NAME ")/releases/download/([^?]+)/[^/?]+" ANY_QUERY, true },
	{ "^(" HOST ")/([^?]+?)/-/releases/(?!permalink/)([^/?]+)/downloads/.+", true },
	{ "^(" HOST ")/([^?]+?)/-/archive/([^?]+)/[^/?]+" EXTENSION ANY_QUERY },
	{ "^(" HOST ")/api/v4/projects/([^/?]+%2[fF][^/?]+)/repository/archive(?:" EXTENSION
	  ")?\\?(?:.*&)?sha=([^&]+)" },
	{ "^(" HOST ")/(?!api/)([^?]+?)/repository/archive" EXTENSION "\\?(?:.*&)?ref=([^&]+)" },
	{ "^(" FORGE_HOST ")/([^?]+?)/repository/([^?]+)/archive" EXTENSION ANY_QUERY },
	{ "^(" HOST ")/([^?]+?)/\\+archive/(" HASH ")/[^?]+" EXTENSION ANY_QUERY },
	{ "^(" HOST ")/([^?~]+?)/\\+archive/([^?+]+?)" EXTENSION ANY_QUERY },
	{ "^(" HOST ")/([^?]+?)/snapshot/(?:[^/?]+-)?(" HASH ")" EXTENSION ANY_QUERY },
	{ "^(bitbucket\\.org)/(" OWNER_AND_NAME ")/get/([^?]+?)" EXTENSION ANY_QUERY },
	{ "^(" FORGE_HOST ")/(" OWNER_AND_NAME ")/(?:tar|zip)ball/([^?]+)" ANY_QUERY },
	/* After the ref may come a name for the file: archive/v1.2/NAME-1.2.tar.gz. */
	{ "^(" HOST ")/(" OWNER_AND_NAME ")/archive/(" HASH ")(?:/[^/?]+)?" EXTENSION ANY_QUERY },
	{ "^(" FORGE_HOST
	  ")/([^/]+/([^/]+))/archive/([^?]*[0-9][^/?]*)/(?i:\\3)[-_][^/?]+" EXTENSION ANY_QUERY },
	{ "^(" FORGE_HOST ")/(" OWNER_AND_NAME ")/archive/([^?]+?)" EXTENSION ANY_QUERY },
	{ "^(" HOST ")/(" OWNER_AND_NAME ")/archive/(refs/[^?]+?)" EXTENSION ANY_QUERY },
};

void archive_url_free(struct archive_url *archive)
{
	g_free(archive->repository);
	g_free(archive->ref);
	g_free(archive);
}

bool archive_url_names_commit(const struct archive_url *archive)
{
	return archive->kind == ARCHIVE_REF_UNKNOWN && str_is_hex(archive->ref, 40);
}

/* HOST/PATH?QUERY of a web address, or NULL. `is_secure` is false for plain HTTP. */
static char *address_of(const char *url, bool *is_secure)
{
	static GRegex *web, *mirrored;
	g_autoptr(GMatchInfo) parts =
		str_match_ascii(&web, "^(?i:http(s?))://(?:[^/]*@)?([^/#?]+)(/[^#]*)", url);

	if (!parts)
		return NULL;
	g_autofree char *secure = g_match_info_fetch(parts, 1);
	g_autofree char *host = g_match_info_fetch(parts, 2);
	g_autofree char *path = g_match_info_fetch(parts, 3);
	g_autofree char *lower = g_ascii_strdown(host, -1);
	g_autofree char *address = g_strconcat(lower, path, NULL);
	/* A mirror puts the forge's whole address after its own. */
	char *inner =
		str_capture_ascii(&mirrored,
				  "^(?:[^/?]*/)*?(?:www\\.(?=github))?(" FORGE_HOST "/.*)", address)
			?: g_strdup(address);

	*is_secure =
		*secure || !str_equal(inner, address) || g_str_has_prefix(inner, "github.com/");
	return inner;
}

/* What git allows in a ref, less what an unexpanded variable or an option would bring. */
static bool is_plain_name(const char *text)
{
	static GRegex *plain;
	g_autoptr(GMatchInfo) match =
		text ? str_match_ascii(&plain, "^[\\w~][\\w.+@=,~/-]*\\z", text) : NULL;

	return match && !strstr(text, "..");
}

static char *unescaped_group(const GMatchInfo *match, int group)
{
	g_autofree char *text = g_match_info_fetch(match, group);

	return g_uri_unescape_string(text, NULL);
}

static bool drop_prefix(char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	if (!g_str_has_prefix(text, prefix) || !text[length])
		return false;
	memmove(text, text + length, strlen(text + length) + 1);
	return true;
}

/* Takes the namespace off `ref`. */
static enum archive_ref_kind take_kind(char *ref, const char *address)
{
	if (drop_prefix(ref, "refs/tags/") || strstr(address, "ref_type=tags"))
		return ARCHIVE_REF_TAG;
	if (drop_prefix(ref, "refs/heads/") || strstr(address, "ref_type=heads") ||
	    g_str_has_prefix(ref, "refs/") || g_strv_contains(STRV("HEAD", "main", "master"), ref))
		return ARCHIVE_REF_BRANCH;
	return ARCHIVE_REF_UNKNOWN;
}

static struct archive_url *from_match(const struct form *form, const GMatchInfo *match,
				      bool is_secure)
{
	g_autofree char *host = g_match_info_fetch(match, 1);
	g_autofree char *path = unescaped_group(match, 2);
	g_autofree char *ref = unescaped_group(match, g_match_info_get_match_count(match) - 1);

	if (!is_plain_name(path) || !is_plain_name(ref) || strchr(ref, '~') ||
	    host[strspn(host, G_CSET_a_2_z G_CSET_DIGITS ".:-_[]")])
		return NULL;
	struct archive_url *archive = g_new(struct archive_url, 1);

	*archive = (struct archive_url){
		.repository =
			g_strconcat(is_secure ? "https://" : "http://", host, "/", path, NULL),
		.kind = form->is_release_asset ? ARCHIVE_REF_TAG
					       : take_kind(ref, g_match_info_get_string(match)),
		.is_release_asset = form->is_release_asset,
	};
	archive->ref = g_steal_pointer(&ref);
	return archive;
}

struct archive_url *archive_url_parse(const char *url)
{
	bool is_secure = false;
	g_autofree char *address =
		strlen(url) <= MAX_URL_BYTES ? address_of(url, &is_secure) : NULL;

	for (size_t i = 0; address && i < G_N_ELEMENTS(forms); i++) {
		g_autoptr(GMatchInfo) match =
			str_match_ascii(&forms[i].compiled, forms[i].pattern, address);

		if (match)
			return from_match(&forms[i], match, is_secure);
	}
	return NULL;
}
