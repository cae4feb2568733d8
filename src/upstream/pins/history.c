#include "upstream/pins/history.h"

#include "base/str.h"
#include "conda/version.h"
#include "upstream/git/describe.h"
#include "upstream/git/history.h"
#include "upstream/git/repo.h"

GPtrArray *history_versions(struct repo *repo, const char *package G_GNUC_UNUSED)
{
	g_autoptr(GPtrArray) tags = repo_tags(repo);
	GPtrArray *versions = strings_new();

	for (guint i = 0; i < tags->len; i++) {
		char *version = tag_version(((struct repo_ref *)tags->pdata[i])->name);

		if (version)
			g_ptr_array_add(versions, version);
	}
	return versions;
}

/* The HASH of a word `gHASH` in the text, or NULL. */
static char *hash_in(const char *text)
{
	g_auto(GStrv) words = g_strsplit_set(text ? text : "", "_.+-*", -1);

	for (char **word = words; *word; word++) {
		size_t length = strlen(*word);

		if (**word == 'g' && length > SHORTEST_HASH && length <= COMMIT_DIGITS + 1 &&
		    str_is_hex(*word + 1, length - 1))
			return g_strdup(*word + 1);
	}
	return NULL;
}

char *history_named_hash(const char *version, const char *build)
{
	return hash_in(build) ?: hash_in(version);
}

static GPtrArray *commit_of_hash(struct repo *repo, const char *hash, GError **error)
{
	char *commit = repo_lookup(repo, hash);

	if (!commit) {
		fail(error, ERR_NO_ANSWER, "it was built from commit %s, which is not in %s", hash,
		     repo_name(repo));
		return or_null(
			fail_hint(error, "without the build string, the version's tag answers"));
	}
	GPtrArray *commits = strings_new();

	g_ptr_array_add(commits, commit);
	return commits;
}

/* 1.0 and 1.0.0 are equal versions, so a tag with the same spelling is preferred. */
static GPtrArray *tagged_commits(const GPtrArray *tags, const char *version)
{
	g_autoptr(GPtrArray) equal = strings_new();
	g_autoptr(GPtrArray) same = strings_new();

	for (guint i = 0; i < tags->len; i++) {
		const struct repo_ref *tag = tags->pdata[i];
		g_autofree char *tagged = tag_version(tag->name);

		if (tagged && version_compare(tagged, version) == 0)
			strings_add_unique(str_equal(tagged, version) ? same : equal, tag->commit);
	}
	return g_ptr_array_ref(same->len ? same : equal);
}

/* True if the nearest tag of the commit `rev` is on `base`. */
static bool is_described_from(struct repo *repo, const char *rev, const char *base)
{
	g_autofree char *commit = repo_lookup(repo, rev);
	g_autofree char *text = commit ? repo_describe(repo, commit, NULL, NULL) : NULL;
	g_autoptr(Description) description = text ? description_parse(text) : NULL;

	if (!description || !description->tag)
		return false;
	g_autofree char *ref = g_strconcat("refs/tags/", description->tag, NULL);
	g_autofree char *tagged = repo_lookup(repo, ref);

	return str_equal(tagged, base);
}

static bool has_tag(const GPtrArray *tags, const char *commit)
{
	for (guint i = 0; i < tags->len; i++)
		if (str_equal(((struct repo_ref *)tags->pdata[i])->commit, commit))
			return true;
	return false;
}

/*
 * A commit that has a tag of its own now, such as an rc, was still built as a nightly before it
 * got it. It counts if no other commit is described that way.
 */
static bool add_described(struct repo *repo, const GPtrArray *tags, const char *base,
			  unsigned distance, GPtrArray *commits, GError **error)
{
	g_autoptr(GPtrArray) found = history_descendants(repo, base, distance, error);

	if (!found)
		return false;
	for (guint i = 0; i < found->len; i++)
		if (is_described_from(repo, found->pdata[i], base))
			strings_add_unique(commits, found->pdata[i]);
	bool none_is_described = commits->len == 0;

	for (guint i = 0; none_is_described && i < found->len; i++) {
		g_autofree char *parent = g_strconcat(found->pdata[i], "^", NULL);

		if (has_tag(tags, found->pdata[i]) && is_described_from(repo, parent, base))
			strings_add_unique(commits, found->pdata[i]);
	}
	return true;
}

static unsigned final_number(const char *version)
{
	const char *start = strchr(version, '\0');
	guint64 number = 0;

	while (start > version && g_ascii_isdigit(start[-1]))
		start--;
	g_ascii_string_to_unsigned(start, 10, 0, G_MAXINT, &number, NULL);
	return (unsigned)number;
}

/* Runs the rule that makes versions from tags backwards. */
static bool add_counted(struct repo *repo, const GPtrArray *tags, const char *version,
			GPtrArray *commits, GError **error)
{
	unsigned distance = final_number(version);

	for (guint i = 0; distance > 0 && i < tags->len; i++) {
		const struct repo_ref *tag = tags->pdata[i];
		g_autofree char *tagged = tag_version(tag->name);
		g_autofree char *made =
			tagged ? description_version(&(struct description){ tag->name, distance })
			       : NULL;

		if (made && version_compare(made, version) == 0 &&
		    !add_described(repo, tags, tag->commit, distance, commits, error))
			return false;
	}
	return true;
}

GPtrArray *history_commits(struct repo *repo, const char *package G_GNUC_UNUSED,
			   const char *version, const char *build, GError **error)
{
	g_autofree char *hash = history_named_hash(version, build);

	if (hash)
		return commit_of_hash(repo, hash, error);
	g_autoptr(GPtrArray) tags = repo_tags(repo);
	g_autoptr(GPtrArray) commits = tagged_commits(tags, version);

	if (!commits->len && !add_counted(repo, tags, version, commits, error))
		return NULL;
	if (!commits->len)
		return or_null(fail(error, ERR_NOT_FOUND, "no tag or commit of %s has version %s",
				    repo_name(repo), version));
	return g_steal_pointer(&commits);
}
