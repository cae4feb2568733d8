/* From the date in a nightly's version to every commit that it could mean. */
#include "base/str.h"
#include "upstream/git/history.h"
#include "upstream/pins/history_schemes.h"

#define HOUR_S INT64_C(3600)

/* The date may be of any time zone, and the commit may have been chosen the day before. */
#define BEFORE_DAY_S (14 * HOUR_S + SECONDS_PER_DAY)
#define AFTER_DAY_S (SECONDS_PER_DAY + 12 * HOUR_S)

/* Nobody builds nightlies from a branch that has lain still for so long. */
#define ABANDONED_S (90 * SECONDS_PER_DAY)

/* A commit may be tagged, and the nightlies' version raised, some days after it was made. */
#define TAGGING_DELAY_S (14 * SECONDS_PER_DAY)

#define MAIN_BRANCHES                                                                              \
	STRV("HEAD", "main", "master", "trunk", "develop", "devel", "development", "dev", "next",  \
	     "nightly", "nightlies", "unstable", "viable/strict")

/* release/1.4, branch-24.10, v1.4-codename, r1.4 and 1.4.x */
#define RELEASE_BRANCH                                                                             \
	"^(?:(?:releases?|rel|branch|stable|maint|maintenance|support)[/_-]?)?[vr]?(\\d+[._]\\d+)"

struct dated {
	const struct history_question *question;
	struct release_numbers series; /* the version's, without its patch number */
	int64_t start, end;
	GPtrArray *tips;
	int64_t newest;      /* how far the clone is known to reach */
	bool has_own_branch; /* the series was still worked on */
};

static struct release_numbers series_of(const char *version)
{
	struct release_numbers numbers = version_release_numbers(version);

	numbers.patch = 0;
	return numbers;
}

static bool is_of_series(const struct dated *dated, const char *version)
{
	return release_numbers_compare(series_of(version), dated->series) == 0;
}

/* The branch's name without its remote, or NULL if it is only the user's own. */
static const char *published_name(const char *branch, bool is_working_clone)
{
	const char *remote = path_within(branch, "origin") ?: path_within(branch, "upstream");

	return remote || is_working_clone ? remote : branch;
}

static bool is_branch_of_series(const struct dated *dated, const char *name)
{
	static GRegex *pattern;
	g_autofree char *number = str_capture_ascii(&pattern, RELEASE_BRANCH, name);

	return number && is_of_series(dated, number);
}

static bool add_branch(struct dated *dated, const char *branch, bool is_own, GError **error)
{
	struct repo *repo = dated->question->repo;
	g_autofree char *ref = g_strconcat("refs/heads/", branch, NULL);
	g_autofree char *commit = repo_lookup(repo, ref) ?: repo_lookup(repo, branch);
	g_autoptr(CommitInfo) info = commit ? repo_commit_info(repo, commit, error) : NULL;

	if (!info || info->time < dated->start - ABANDONED_S)
		return info || !commit;
	strings_add_unique(dated->tips, commit);
	dated->has_own_branch |= is_own;
	dated->newest = MAX(dated->newest, info->time);
	return true;
}

/* A release's tag stands in for its branch, which may have been deleted. */
static bool add_tips(struct dated *dated, GError **error)
{
	g_autoptr(GPtrArray) branches = repo_branch_names(dated->question->repo);
	bool is_working_clone = repo_is_working_clone(dated->question->repo);
	const GPtrArray *tags = dated->question->tags;

	strings_add(branches, "HEAD");
	for (guint i = 0; i < branches->len; i++) {
		const char *name = published_name(branches->pdata[i], is_working_clone);
		bool is_own = name && is_branch_of_series(dated, name);

		if ((is_own || (name && g_strv_contains(MAIN_BRANCHES, name))) &&
		    !add_branch(dated, branches->pdata[i], is_own, error))
			return false;
	}
	for (guint i = 0; i < tags->len; i++) {
		const struct version_tag *tag = tags->pdata[i];

		if (!tag_fits(tag) || !is_of_series(dated, tag->version) ||
		    tag->time < dated->start)
			continue;
		strings_add_unique(dated->tips, tag->commit);
		dated->has_own_branch = true;
	}
	return true;
}

/* A release that was out by then, and that left no reason to build this version; or NULL. */
static const struct version_tag *overtaken_by(const struct dated *dated)
{
	const GPtrArray *tags = dated->question->tags;
	struct release_numbers own = version_release_numbers(dated->question->version->public);

	for (guint i = 0; i < tags->len; i++) {
		const struct version_tag *tag = tags->pdata[i];

		if (tag_fits(tag) && tag->time < dated->start - TAGGING_DELAY_S &&
		    release_numbers_compare(version_release_numbers(tag->version), own) > 0 &&
		    tag_is_final(tag->name) &&
		    (!dated->has_own_branch || is_of_series(dated, tag->version)))
			return tag;
	}
	return NULL;
}

/* The main branch may be one series ahead of the next release, but no more. */
static bool is_premature(const struct dated *dated)
{
	const GPtrArray *tags = dated->question->tags;
	const struct version_tag *ahead = NULL;
	uint64_t highest_major = 0;
	bool is_tagged = false;

	for (guint i = 0; i < tags->len; i++) {
		const struct version_tag *tag = tags->pdata[i];
		struct release_numbers numbers = version_release_numbers(tag->version);

		if (!tag_fits(tag))
			continue;
		is_tagged = true;
		highest_major = MAX(highest_major, numbers.major);
		if (tag->time <= dated->end || numbers.patch || !tag_is_final(tag->name) ||
		    release_numbers_compare(numbers, dated->series) >= 0)
			continue;
		if (ahead && release_numbers_compare(numbers, series_of(ahead->version)) != 0)
			return true;
		ahead = tag;
	}
	return is_tagged && dated->series.major > highest_major + 1;
}

static bool check_plausible(const struct dated *dated, const char *day, GError **error)
{
	const char *name = repo_name(dated->question->repo);
	const struct version_tag *later = overtaken_by(dated);

	if (dated->newest <= dated->end) {
		fail(error, ERR_NO_ANSWER,
		     "the history in %s does not reach past %s, the version's date", name, day);
		return fail_hint(error,
				 "fetch it, or ask for a version with the commit's hash in it");
	}
	if (later)
		return fail(error, ERR_NO_ANSWER,
			    "the version does not fit its date: by %s, %s had the tag %s", day,
			    name, later->name);
	return !is_premature(dated) ||
	       fail(error, ERR_NO_ANSWER,
		    "the version does not fit its date: on %s, %s was far from it", day, name);
}

GPtrArray *history_dated(const struct history_question *question, GError **error)
{
	const struct nightly_version *version = question->version;
	g_autoptr(GPtrArray) tips = strings_new();
	struct dated dated = { question, series_of(version->public), version->day - BEFORE_DAY_S,
			       version->day + AFTER_DAY_S, tips };
	g_autofree char *day = str_utc_time(version->day);

	day[strcspn(day, "T")] = '\0';
	if (!add_tips(&dated, error) || !check_plausible(&dated, day, error))
		return NULL;
	g_autoptr(GPtrArray) commits =
		history_past_tips(question->repo, tips, dated.start, dated.end, error);

	if (commits && !commits->len)
		return or_null(fail(error, ERR_NO_ANSWER,
				    "the history in %s begins after %s, the version's date",
				    repo_name(question->repo), day));
	return g_steal_pointer(&commits);
}
