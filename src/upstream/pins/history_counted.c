/* Runs backwards the rules that make a version from a tag and the number of commits since. */
#include "base/str.h"
#include "conda/version.h"
#include "upstream/git/history.h"
#include "upstream/pins/history_schemes.h"
#include "upstream/pins/version_files.h"

#define COUNTED "^(.*?)\\.?(a|dev|post)([1-9]\\d{0,8})$"

/* By these words a Python project shows that it takes its versions from git. */
#define DEV_TOOLS                                                                                  \
	"setuptools_scm", "setuptools-scm", "hatch-vcs", "flit_scm", "\"scm\"", "versioneer",      \
		"dunamai", "dynamic-versioning", "git-versioning", "vcs-versioning",               \
		"git describe", "\"describe\"", "'describe'"
#define POST_TOOLS                                                                                 \
	"post-release", "pep440-post", "pep440-old", ".post{", "versioningit", "GIT_DESCRIBE"

/* Nobody makes more by hand. */
#define MOST_POST_RELEASES 9

enum scheme {
	SCHEME_NONE,
	SCHEME_ANNOUNCED,  /* v2.0.dev or v2.0a begins the count towards 2.0 */
	SCHEME_POST,       /* 1.4.1.post27 */
	SCHEME_NEXT,       /* 1.4.2.dev27 or 1.4.1.post1.dev27 */
	SCHEME_NEXT_MINOR, /* 1.5.0.dev27 */
};

/* 1.4.2.dev27 has the stem 1.4.2, the word "dev" and the distance 27. */
struct counted {
	const struct history_question *question;
	const char *stem, *word;
	unsigned distance;
	bool may_be_by_hand;
};

/* 1.4.2 for 1.4.1, and 1.5rc2 for 1.5rc1. */
static char *with_last_number_raised(const char *version)
{
	const char *number = strchr(version, '\0');

	while (number > version && g_ascii_isdigit(number[-1]))
		number--;
	return g_strdup_printf("%.*s%" G_GUINT64_FORMAT, (int)(number - version), version,
			       g_ascii_strtoull(number, NULL, 10) + 1);
}

static bool is_spelled(const char *stem, const char *start, const char *end)
{
	g_autofree char *version = g_strconcat(start, end, NULL);

	return version_compare(stem, version) == 0;
}

/* The schemes of setuptools-scm, and those that other tools share with it. */
static enum scheme dev_scheme(const char *tagged, const char *stem)
{
	g_autofree char *raised = with_last_number_raised(tagged);
	struct release_numbers from = version_release_numbers(tagged);
	struct release_numbers next_patch = { from.major, from.minor, from.patch + 1 };
	struct release_numbers next_minor = { from.major, from.minor + 1, 0 };
	struct release_numbers to = version_release_numbers(stem);
	bool is_release = !stem[strspn(stem, "." G_CSET_DIGITS)];

	if (is_release && release_numbers_compare(to, next_minor) == 0)
		return SCHEME_NEXT_MINOR;
	if (is_spelled(stem, raised, "") || is_spelled(stem, tagged, ".post0") ||
	    is_spelled(stem, tagged, ".post1") ||
	    (is_release && tag_is_final(tagged) && release_numbers_compare(to, next_patch) == 0))
		return SCHEME_NEXT;
	return SCHEME_NONE;
}

static enum scheme scheme_of(const struct counted *counted, const struct version_tag *tag)
{
	if (!tag_fits(tag))
		return SCHEME_NONE;
	g_autofree char *public = g_strndup(tag->version, strcspn(tag->version, "+"));
	g_autofree char *tagged = version_canonical(public);

	if (str_equal(counted->word, "post"))
		return is_spelled(tagged, counted->stem, "") ? SCHEME_POST : SCHEME_NONE;
	if (str_equal(counted->word, "a"))
		return g_str_has_suffix(public, "a") && is_spelled(tagged, counted->stem, "a0")
			       ? SCHEME_ANNOUNCED
			       : SCHEME_NONE;
	if (is_spelled(tagged, counted->stem, ".dev0"))
		return SCHEME_ANNOUNCED;
	return strstr(tagged, "dev") ? SCHEME_NONE : dev_scheme(tagged, counted->stem);
}

/* The later tags, at which the count starts anew. A main branch may pass over patch releases. */
static GPtrArray *stops_after(const GPtrArray *tags, const struct version_tag *base,
			      enum scheme scheme)
{
	struct release_numbers from = version_release_numbers(base->version);
	bool skips_patches = scheme == SCHEME_NEXT_MINOR && !from.patch && tag_is_final(base->name);
	GPtrArray *stops = strings_new();

	for (guint i = 0; i < tags->len; i++) {
		const struct version_tag *tag = tags->pdata[i];
		struct release_numbers to = version_release_numbers(tag->version);

		if (tag_fits(tag) && version_compare(tag->version, base->version) > 0 &&
		    !(skips_patches && to.major == from.major && to.minor == from.minor))
			strings_add(stops, tag->commit);
	}
	return stops;
}

static bool any_may_use(const struct counted *counted, const GPtrArray *commits,
			const char *const *tools)
{
	const struct history_question *question = counted->question;

	for (guint i = 0; i < commits->len; i++)
		if (!version_files_lack(question->repo, commits->pdata[i], question->package,
					tools))
			return true;
	return false;
}

/* Whether the files of one of these commits leave room for the number to be a count. */
static bool check_is_count(const struct counted *counted, const GPtrArray *commits, GError **error)
{
	const struct history_question *question = counted->question;

	if (!counted->may_be_by_hand)
		return true;
	if (!version_files_need(question->repo, commits, question->package, error))
		return false;
	if (any_may_use(counted, commits, STRV(DEV_TOOLS, POST_TOOLS)))
		return true;
	fail(error, ERR_NO_ANSWER,
	     "no tag has this version, and nothing in the project says that its %s%u counts "
	     "commits",
	     counted->word, counted->distance);
	return fail_hint(error, "a version with +gHASH, or a build string with gHASH, settles it");
}

static void add_commits_of(GPtrArray *commits, const GPtrArray *tags)
{
	for (guint i = 0; i < tags->len; i++)
		strings_add_unique(commits, ((struct version_tag *)tags->pdata[i])->commit);
}

/* Spares the walk for a project that counted neither at its tags nor today. */
static bool check_may_count(const struct counted *counted, const GPtrArray *bases, GError **error)
{
	g_autofree char *head = repo_lookup(counted->question->repo, "HEAD");
	g_autoptr(GPtrArray) commits = strings_new();

	strings_add_all(commits, STRV(head));
	add_commits_of(commits, bases);
	return check_is_count(counted, commits, error);
}

/* Nobody follows v2.0.dev or v2.0a with numbers of their own, but some do so after v2.0.dev0. */
static bool may_be_by_hand(const struct counted *counted, const struct version_tag *base)
{
	if (str_equal(counted->word, "post"))
		return counted->distance <= MOST_POST_RELEASES;
	return scheme_of(counted, base) != SCHEME_ANNOUNCED || g_str_has_suffix(base->version, "0");
}

static GPtrArray *all_tips(struct repo *repo)
{
	g_autoptr(GPtrArray) tags = repo_tags(repo);
	GPtrArray *tips = repo_branch_tips(repo);

	for (guint i = 0; i < tags->len; i++)
		strings_add(tips, ((struct repo_ref *)tags->pdata[i])->commit);
	return tips;
}

/* A tag that announces the version leaves no room for the other schemes. */
static GPtrArray *base_tags(const struct counted *counted)
{
	const GPtrArray *tags = counted->question->tags;
	g_autoptr(GPtrArray) announcing = g_ptr_array_new(), earlier = g_ptr_array_new();

	for (guint i = 0; i < tags->len; i++) {
		enum scheme scheme = scheme_of(counted, tags->pdata[i]);

		if (scheme != SCHEME_NONE)
			g_ptr_array_add(scheme == SCHEME_ANNOUNCED ? announcing : earlier,
					tags->pdata[i]);
	}
	return g_ptr_array_ref(announcing->len ? announcing : earlier);
}

static GPtrArray *count_from(const struct counted *counted, const GPtrArray *bases, GError **error)
{
	const struct history_question *question = counted->question;
	g_autoptr(GPtrArray) tips = all_tips(question->repo), commits = strings_new();

	for (guint i = 0; i < bases->len; i++) {
		const struct version_tag *base = bases->pdata[i];
		g_autoptr(GPtrArray) stops =
			stops_after(question->tags, base, scheme_of(counted, base));
		g_autoptr(GPtrArray) found = history_descendants(question->repo, tips, base->commit,
								 counted->distance, stops, error);

		if (!found)
			return NULL;
		for (guint j = 0; j < found->len; j++)
			strings_add_unique(commits, found->pdata[j]);
	}
	return g_steal_pointer(&commits);
}

GPtrArray *history_counted(const struct history_question *question, GError **error)
{
	static GRegex *pattern;
	g_autofree char *version = version_canonical(question->version->public);
	g_autoptr(GMatchInfo) match = str_match_ascii(&pattern, COUNTED, version);

	if (!match)
		return strings_new();
	g_auto(GStrv) parts = g_match_info_fetch_all(match);
	struct counted counted = { question, parts[1], parts[2],
				   (unsigned)g_ascii_strtoull(parts[3], NULL, 10) };
	g_autoptr(GPtrArray) bases = base_tags(&counted);

	if (!bases->len)
		return strings_new();
	counted.may_be_by_hand = may_be_by_hand(&counted, bases->pdata[0]);
	g_autoptr(GPtrArray) commits =
		check_may_count(&counted, bases, error) ? count_from(&counted, bases, error) : NULL;

	if (!commits || !commits->len)
		return g_steal_pointer(&commits);
	if (!check_is_count(&counted, commits, error))
		return NULL;
	/* Where a post release gets a tag, one without is either pkgtool's count or a rebuild. */
	if (counted.may_be_by_hand && str_equal(counted.word, "post") &&
	    !any_may_use(&counted, commits, STRV(POST_TOOLS)))
		add_commits_of(commits, bases);
	return g_steal_pointer(&commits);
}
