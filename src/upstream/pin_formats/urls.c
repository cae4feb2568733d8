#include "upstream/pin_formats/urls.h"

#include "base/archive/extract.h"
#include "base/archive_url.h"
#include "base/str.h"
#include "conda/tag_version.h"
#include "upstream/pin_formats/paths.h"

#define MAX_URL_BYTES 2048

static bool matches(GRegex **compiled, const char *pattern, const char *text)
{
	g_autoptr(GMatchInfo) match =
		strlen(text) <= MAX_URL_BYTES ? str_match_ascii(compiled, pattern, text) : NULL;

	return match != NULL;
}

/* Lock files hold thousands of URLs, and few of them are worth parsing. */
static struct archive_url *forge_archive(const char *url)
{
	const char *const *signs =
		STRV("archive", "ball/", "/releases/", "codeload", "/get/", "/snapshot/");

	return str_contains_any(url, signs) ? archive_url_parse(url) : NULL;
}

bool pin_url_is_download(const char *url)
{
	static GRegex *file;
	g_autofree char *plain = g_strndup(url, strcspn(url, "?#"));
	g_autoptr(ArchiveUrl) archive = forge_archive(url);

	return archive || extract_knows_name(plain) ||
	       matches(&file,
		       "(?i)\\.(whl|jar|aar|exe|msi|dmg|deb|rpm|nupkg|gem|crate|conda|"
		       "gz|xz|bz2|zst|bin|so|dll|patch|diff)$|"
		       "://[^/]+/[^/]+/[^/]+/(.+/)?(downloads?|raw|blob)/",
		       plain);
}

bool pin_url_is_repository(const char *url)
{
	static GRegex *repository;

	return matches(&repository,
		       "^(git@[^/:\\s]+:\\S+|(git|ssh)://\\S+|[a-z]+://\\S+\\.git/?|"
		       "https?://((www\\.)?(github\\.com|bitbucket\\.org|codeberg\\.org|"
		       "gitee\\.com|gitlab\\.[^/]+)/[\\w.-]+/[\\w.-]+/?|"
		       "[^/]+\\.googlesource\\.com/[\\w./-]+))$",
		       url) &&
	       !extract_knows_name(url);
}

bool pin_url_stands_alone(const char *text)
{
	static GRegex *alone;

	return strstr(text, "://") &&
	       matches(&alone, "^(-e +|[\\w.-]+(\\[[^]]*\\])? *@ *)?[^\\s;]+ *(;.*)?\\z", text);
}

char *pin_url_next(const char **text)
{
	const char *mark = strstr(*text, "://");
	const char *start = mark;

	if (!mark)
		return NULL;
	while (start > *text && (g_ascii_islower(start[-1]) || start[-1] == '+'))
		start--;
	*text = mark + strcspn(mark, " \t\r\n\"'`<>()|;,\\");
	return g_strndup(start, *text - start);
}

struct tree_pin *pin_add_git_url(const struct pin_text *file, const char *url, const char *name,
				 const char *key)
{
	static GRegex *after_at, *in_query, *in_fragment;
	const char *address = url + (g_str_has_prefix(url, "git+") ? strlen("git+") : 0);
	g_autofree char *plain = g_strndup(address, MIN(strcspn(address, "?#"), MAX_URL_BYTES));
	g_autofree char *at = str_capture_ascii(&after_at, "^[^:]*://[^/]*/[^@]*@(.+)", plain);
	g_autofree char *query =
		str_capture_ascii(&in_query, "[?&#](?:rev|ref|tag|branch|commit)=([^&#]+)", url);
	g_autofree char *locked = str_capture_ascii(&in_fragment, "#([^=&#]+)$", url);
	g_autofree char *wanted = g_uri_unescape_string(at ?: query, NULL);

	if (at)
		plain[strlen(plain) - strlen(at) - 1] = '\0';
	struct tree_pin *pin = pin_text_add(file, name, plain, locked ?: wanted, key);

	pin->resolves = locked ? g_steal_pointer(&wanted) : NULL;
	return pin;
}

/* A program that was built for one platform is a tool, more often than what the build compiles. */
static bool is_prebuilt(const char *url)
{
	static GRegex *platform;

	return matches(&platform,
		       "(?i)linux|darwin|macos|osx|windows|[-_]win(32|64|[-_])|android|"
		       "x86|x64|amd64|arm64|aarch|" PIN_UNKNOWN
		       "|\\.(whl|exe|jar|deb|rpm|sh|nupkg)$",
		       pin_file_name(url)) ||
	       !extract_knows_name(url);
}

static void add_archive(const struct pin_text *file, const char *url,
			const struct archive_url *archive, const char *name, const char *key)
{
	/* A branch that is spelled like a version must not be taken for that tag. */
	bool needs_namespace =
		archive->kind == ARCHIVE_REF_BRANCH && strpbrk(archive->ref, G_CSET_DIGITS);
	g_autofree char *ref =
		g_strconcat(needs_namespace ? "refs/heads/" : "", archive->ref, NULL);
	struct tree_pin *pin = pin_text_add(file, name, archive->repository, ref, key);

	if (!archive_url_names_commit(archive))
		g_clear_pointer(&pin->commit, g_free);
	if (archive->is_release_asset && is_prebuilt(url))
		tree_pin_demote(pin, PIN_SECONDARY);
}

static bool is_git_with_revision(const char *url)
{
	static GRegex *revised;

	return g_str_has_prefix(url, "git+") ||
	       (strpbrk(url, "@#") &&
		matches(&revised, "\\.git[@#][\\w./-]+$|googlesource\\.com/.*@[0-9a-f]{40}$", url));
}

/* What a requirement calls its package: `NAME[EXTRA] @ URL`, or URL#egg=NAME. */
static char *required_name(const char *before, size_t length, const char *url)
{
	static GRegex *named, *egg;
	size_t kept = MIN(length, 200);
	g_autofree char *lead = g_strndup(before + length - kept, kept);

	return str_capture_ascii(&named, "([A-Za-z0-9][\\w.-]*+)(?:\\[[^]]*\\])? *@ *$", lead)
		       ?: str_capture_ascii(&egg, "[#&]egg=([\\w.-]+)", url);
}

void pin_add_urls(const struct pin_text *file, const char *text, const char *name, const char *key)
{
	while (!pin_text_is_full(file)) {
		const char *before = text;
		g_autofree char *url = pin_url_next(&text);

		if (!url)
			return;
		g_autoptr(ArchiveUrl) archive = forge_archive(url);

		if (!archive && !is_git_with_revision(url))
			continue;
		g_autofree char *required = required_name(before, text - strlen(url) - before, url);

		if (archive)
			add_archive(file, url, archive, required ?: name, key ?: required);
		else
			pin_add_git_url(file, url, required ?: name, key ?: required);
	}
}
