#include "upstream/git/describe.h"

#include <fnmatch.h>

#include "base/repo_url.h"
#include "base/str.h"
#include "conda/version.h"
#include "upstream/git/history.h"
#include "upstream/git/libgit.h"
#include "upstream/git/repo.h"
#include "upstream/git/run.h"
#include "upstream/git/version_tags.h"

/* Which of two tags names a commit. A dotted number is a release, where `v17` may not be. */
static int tag_rank(const struct version_tag *tag, const char *preferred)
{
	bool asked_for = preferred && fnmatch(preferred, tag->name, 0) == 0;

	return 4 * asked_for + 2 * (strchr(tag->version, '.') != NULL) + tag_is_final(tag->name);
}

static bool is_better_tag(const struct version_tag *tag, const struct version_tag *rival,
			  const char *preferred)
{
	if (!tag_fits(tag) || !rival)
		return tag_fits(tag);
	int order = tag_rank(tag, preferred) - tag_rank(rival, preferred);

	return (order ? order : version_compare(tag->version, rival->version)) > 0;
}

char *repo_highest_tag(struct repo *repo, const char *package, const char *pattern)
{
	g_autoptr(GPtrArray) tags = repo_version_tags(repo, package, pattern);
	const struct version_tag *best = NULL;

	for (unsigned i = 0; i < tags->len; i++) {
		const struct version_tag *tag = tags->pdata[i];

		if (fnmatch(pattern, tag->name, 0) == 0 && tag_is_final(tag->name) &&
		    is_better_tag(tag, best, NULL))
			best = tag;
	}
	return best ? g_strdup(best->name) : NULL;
}

/* Where no tag fits, the main series still says more about a commit than "untagged" does. */
static void fit_best_series(const GPtrArray *tags)
{
	enum tag_fit best = TAG_OF_SIBLING;

	for (unsigned i = 0; i < tags->len; i++)
		best = MAX(best, ((struct version_tag *)tags->pdata[i])->fit);
	if (best < TAG_OF_PROJECT)
		tags_refit(tags, best, TAG_OF_PROJECT);
}

/* Maps each commit that has a tag that fits to the best of them, both borrowed from `tags`. */
static GHashTable *best_tags(const GPtrArray *tags, const char *commit, const char *preferred)
{
	GHashTable *best = g_hash_table_new(g_str_hash, g_str_equal);

	for (unsigned i = 0; i < tags->len; i++) {
		struct version_tag *tag = tags->pdata[i];

		if (is_better_tag(tag, g_hash_table_lookup(best, tag->commit),
				  str_equal(tag->commit, commit) ? preferred : NULL))
			g_hash_table_insert(best, tag->commit, tag);
	}
	return best;
}

struct search {
	struct repo *repo;
	const char *commit;
	GHashTable *tags;
	char nearest[COMMIT_DIGITS + 1]; /* empty until a tagged commit is found */
	int distance;
};

/* Walks back, newest first, to the first tagged commit, or else counts them all. */
static bool find_any_tag(struct search *search, GError **error)
{
	g_autoptr(git_revwalk) walk = repo_libgit_walk(search->repo, NULL, search->commit, error);
	git_oid id;
	int status;

	if (!walk)
		return false;
	for (; (status = git_revwalk_next(&id, walk)) == 0; search->distance++) {
		if (g_hash_table_contains(search->tags, git_oid_tostr_s(&id))) {
			git_oid_tostr(search->nearest, sizeof(search->nearest), &id);
			return true;
		}
	}
	return status == GIT_ITEROVER ||
	       fail_libgit(error, "cannot read the history of %s", repo_name(search->repo));
}

/* A tag's own ancestors are farther than it is, so a nearer one must lie in TAG..COMMIT. */
static bool find_nearest_tag(struct search *search, GError **error)
{
	g_autoptr(git_revwalk) walk =
		repo_libgit_walk(search->repo, search->nearest, search->commit, error);
	g_autoptr(GArray) since = walk ? repo_libgit_drain(search->repo, walk, error) : NULL;

	if (!since)
		return false;
	search->distance = (int)since->len;
	for (unsigned i = 0; i < since->len; i++) {
		char rival[COMMIT_DIGITS + 1];

		git_oid_tostr(rival, sizeof(rival), &g_array_index(since, git_oid, i));
		if (!g_hash_table_contains(search->tags, rival))
			continue;
		int distance = repo_count(search->repo, rival, search->commit, error);

		if (distance < 0)
			return false;
		if (distance < search->distance) {
			search->distance = distance;
			memcpy(search->nearest, rival, sizeof(rival));
		}
	}
	return true;
}

char *repo_describe(struct repo *repo, const char *commit, const char *package,
		    const char *preferred, GError **error)
{
	g_autoptr(GPtrArray) refs = repo_version_tags(repo, package, preferred);

	fit_best_series(refs);
	g_autoptr(GHashTable) tags = best_tags(refs, commit, preferred);
	struct search search = { repo, commit, tags };

	if (g_hash_table_contains(tags, commit))
		g_strlcpy(search.nearest, commit, sizeof(search.nearest));
	else if (!find_any_tag(&search, error) ||
		 (*search.nearest && !find_nearest_tag(&search, error)))
		return NULL;
	const struct version_tag *tag = g_hash_table_lookup(tags, search.nearest);

	return g_strdup_printf("%s-%d-g" SHORT_COMMIT, tag ? tag->name : NO_TAG, search.distance,
			       commit);
}

char *repo_describe_as_git(struct repo *repo, const char *commit, GError **error)
{
	g_autoptr(Lock) lock = repo->mirror ? mirror_lock(repo, LOCK_SHARED, error) : NULL;
	g_autofree char *folder = g_strdup(repo->mirror) ?: repo_url_local_path(repo->url);

	if (repo->mirror && !lock)
		return NULL;
	char *text =
		run_git(folder, STRV("describe", "--tags", "--long", "--always", commit), error);

	return text
		       ?: or_null(fail_context(error, "cannot describe " SHORT_COMMIT " of %s",
					       commit, repo->name));
}

const char *repo_version_tag(struct repo *repo, const char *rev)
{
	if (!rev)
		return NULL;
	const char *tag = path_within(rev, "refs/tags") ?: path_within(rev, "tags") ?: rev;
	g_autofree char *ref = g_strconcat("refs/tags/", tag, NULL);
	g_autofree char *version = tag_version(tag);
	g_autofree char *commit = version ? repo_lookup(repo, ref) : NULL;

	return commit ? tag : NULL;
}
