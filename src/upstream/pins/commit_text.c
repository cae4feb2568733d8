#include "upstream/pins/commit_text.h"

#include "base/redact.h"
#include "base/str.h"
#include "conda/tag_version.h"

/* The pages of GitHub, GitLab, Gitea, Bitbucket, Gitiles and cgit. */
#define COMMIT_PAGE                                                                                \
	"^(\\w+://.+?)(?:/-|/pull/\\d+|/src)?/(?:(?:commits?|tree|\\+)/|commit/?\\?(?:.*&)?id=)"   \
	"([0-9a-f]{4,40})(?:\\.patch|\\.diff|[/?#&].*)?$"

char *commit_from_text(const char *text, char **repository)
{
	size_t length = strlen(text);

	if (repository)
		*repository = NULL;
	if (length >= MIN_COMMIT_DIGITS && length <= COMMIT_DIGITS && str_is_hex(text, length))
		return g_ascii_strdown(text, -1);
	g_autoptr(GRegex) page = g_regex_new(COMMIT_PAGE, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	if (!g_regex_match(page, text, 0, &match))
		return NULL;
	g_autofree char *url = g_match_info_fetch(match, 1);
	g_autofree char *hash = g_match_info_fetch(match, 2);

	if (repository)
		*repository = redact_url(url);
	return g_ascii_strdown(hash, -1);
}

char *commit_at_place(const char *text, struct location where, char **repository, GError **error)
{
	char *commit = commit_from_text(text, repository);

	if (commit)
		return commit;
	if (str_is_hex(text, 64))
		return or_null(
			fail_at(error, where,
				"'%s' is a SHA-256 hash, and pkgtool reads only repositories "
				"with SHA-1 commits",
				text));
	fail_at(error, where, "'%s' is not a commit", text);
	return or_null(fail_hint(error, "write its hash, or paste the URL of its page"));
}
