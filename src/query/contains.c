#include "query/contains.h"

#include "base/cancel.h"
#include "base/str.h"
#include "query/search.h"
#include "upstream/git/equivalent.h"
#include "upstream/git/history.h"
#include "upstream/git/repo.h"
#include "upstream/git/tree.h"
#include "upstream/pins/commit_text.h"

/* The commit that was asked about, and where it lives. */
struct fix {
	const struct answer *upstream;
	struct repo *repo;
	char commit[COMMIT_DIGITS + 1];
};

static bool is_hash(const char *text)
{
	return strlen(text) >= 4 && str_is_hex(text, strlen(text));
}

static char *revision_in(const char *text)
{
	return commit_from_text(text, NULL) ?: g_strdup(text);
}

static char *look_up(struct repo *repo, const char *rev, bool may_fetch, GPtrArray *obstacles)
{
	g_autoptr(GError) cause = NULL;

	/* A name may have moved since the last fetch; a hash cannot have. */
	if (!may_fetch)
		return is_hash(rev) ? repo_lookup(repo, rev) : NULL;
	char *commit = repo_resolve(repo, rev, &cause);

	if (!commit && !error_is(cause, ERR_NOT_FOUND))
		commit = repo_lookup(repo, rev);
	if (!commit)
		strings_add_unique(obstacles, cause->message);
	return commit;
}

/* Counts the different commits that `rev` names among the upstreams, and keeps the first. */
static unsigned find_in_upstreams(struct query *query, const GPtrArray *answers, const char *rev,
				  struct fix *fix, GPtrArray *obstacles)
{
	unsigned count = 0;

	for (guint i = 0; i < answers->len; i++) {
		const struct answer *answer = answers->pdata[i];
		g_autoptr(GError) cause = NULL;

		if (query->options.upstream &&
		    !answer_is_about(answer, query->options.upstream, NULL))
			continue;
		struct repo *repo = query_repo_of(query, answer, &cause);
		g_autofree char *commit =
			repo ? look_up(repo, rev, query->online, obstacles) : NULL;

		if (!repo)
			strings_add_unique(obstacles, cause->message);
		if (!commit || (count && str_equal(commit, fix->commit)) || count++)
			continue;
		*fix = (struct fix){ answer, repo };
		g_strlcpy(fix->commit, commit, sizeof(fix->commit));
	}
	return count;
}

static bool find_fix(struct query *query, const GPtrArray *answers, const char *rev,
		     struct fix *fix, GError **error)
{
	g_autoptr(GPtrArray) obstacles = strings_new();
	unsigned count = 0;

	for (int online = false; online <= true && !count; online++) {
		query->online = online;
		g_ptr_array_set_size(obstacles, 0);
		count = find_in_upstreams(query, answers, rev, fix, obstacles);
	}
	query->online = true;
	if (count > 1)
		return fail(error, ERR_NO_ANSWER,
			    "'%s' names commits of several upstreams; choose one with --upstream",
			    rev);
	g_autofree char *why = strings_join(obstacles, "\n");

	return count || fail(error, ERR_NO_ANSWER, "%s", *why ? why : "its commit is not known");
}

static bool is_in(struct query *query, const struct fix *fix, const struct answer *built,
		  bool *answer, GError **error)
{
	if (!built)
		return fail(error, ERR_NO_ANSWER, "it has no commit of %s",
			    fix->upstream->upstream);
	return (repo_has_commit(fix->repo, built->commit) ||
		(query->online && repo_need_commit(fix->repo, built->commit, error))) &&
	       repo_is_ancestor(fix->repo, fix->commit, built->commit, answer, error);
}

static void look_for_copy(const struct fix *fix, struct ruling *ruling)
{
	bool is_unsure;

	repo_allow_fetching_files(fix->repo, true);
	ruling->equivalent =
		find_equivalent(fix->repo, fix->commit, ruling->built->commit, &is_unsure);
	if (is_unsure)
		ruling->uncompared = repo_why_absent(fix->repo);
}

static bool judge(struct query *query, const struct fix *fix, struct ruling *ruling, GError **error)
{
	bool has_it = false;

	ruling->commit = g_strdup(fix->commit);
	if (!is_in(query, fix, ruling->built, &has_it, error))
		return false;
	const char *built = ruling->built->commit;

	ruling->result = has_it ? CONTAINS_YES : CONTAINS_NO;
	if (has_it) {
		ruling->reverted_by = find_revert(fix->repo, fix->commit, built);
	} else {
		ruling->behind = repo_count(fix->repo, built, fix->commit, NULL);
		look_for_copy(fix, ruling);
	}
	return true;
}

static struct ruling *ruling_new(void)
{
	struct ruling *ruling = g_new0(struct ruling, 1);

	ruling->result = CONTAINS_UNKNOWN;
	return ruling;
}

static struct ruling *finish(struct ruling *ruling, const GError *cause, GError **error)
{
	if (cause)
		ruling->why = g_strdup(cause->message);
	if (!cancel_check(error))
		g_clear_pointer(&ruling, ruling_free);
	return ruling;
}

/* The very commit that was built needs no repository. */
static bool is_built_commit(const GPtrArray *answers, const char *rev, struct ruling *ruling)
{
	for (guint i = 0; i < answers->len; i++) {
		const struct answer *answer = answers->pdata[i];

		if (strlen(rev) >= SHORTEST_HASH && g_str_has_prefix(answer->commit, rev)) {
			*ruling = (struct ruling){ CONTAINS_YES, answer, g_strdup(answer->commit) };
			return true;
		}
	}
	return false;
}

struct ruling *contains_commit(struct query *query, const GPtrArray *answers, const char *text,
			       GError **error)
{
	g_autofree char *rev = revision_in(text);
	struct ruling *ruling = ruling_new();
	g_autoptr(GError) cause = NULL;
	struct fix fix;

	if (!is_built_commit(answers, rev, ruling) && find_fix(query, answers, rev, &fix, &cause)) {
		ruling->built = fix.upstream;
		judge(query, &fix, ruling, &cause);
	}
	return finish(ruling, cause, error);
}

/* The newest answer for each upstream that any nightly has. */
static GPtrArray *all_upstreams(const GPtrArray *nightlies)
{
	GPtrArray *answers = g_ptr_array_new();

	for (guint i = nightlies->len; i-- > 0;) {
		const struct nightly *nightly = nightlies->pdata[i];

		for (guint j = 0; j < nightly->answers->len; j++) {
			struct answer *answer = nightly->answers->pdata[j];

			if (!answers_find(answers, answer->upstream, NULL))
				g_ptr_array_add(answers, answer);
		}
	}
	return answers;
}

static const struct answer *built_in(const struct nightly *nightly, const struct fix *fix)
{
	return answers_find(nightly->answers, fix->upstream->upstream, fix->upstream->url);
}

static void find_first(struct query *query, const GPtrArray *nightlies, const struct fix *fix,
		       struct first_nightly *first)
{
	bool found = false;

	for (guint i = 0; i < nightlies->len && !first->published && !cancel_signal(); i++) {
		const struct nightly *nightly = nightlies->pdata[i];
		bool has_it = false;

		if (!built_in(nightly, fix))
			continue;
		if (!is_in(query, fix, built_in(nightly, fix), &has_it, NULL) && !found)
			first->undecided++;
		if (!found)
			first->nightly = nightly;
		if (has_it && nightly_is_published(nightly))
			first->published = nightly;
		found |= has_it;
	}
}

struct ruling *contains_first(struct query *query, const GPtrArray *nightlies, const char *text,
			      struct first_nightly *first, GError **error)
{
	g_autofree char *rev = revision_in(text);
	g_autoptr(GPtrArray) upstreams = all_upstreams(nightlies);
	struct ruling *ruling = ruling_new();
	g_autoptr(GError) cause = NULL;
	struct fix fix;

	*first = (struct first_nightly){ nightlies->pdata[nightlies->len - 1] };
	if (!find_fix(query, upstreams, rev, &fix, &cause))
		return finish(ruling, cause, error);
	find_first(query, nightlies, &fix, first);
	ruling->built = built_in(first->nightly, &fix);
	if (judge(query, &fix, ruling, &cause) && ruling->result == CONTAINS_NO &&
	    first->undecided) {
		ruling->result = CONTAINS_UNKNOWN;
		fail(&cause, ERR_NO_ANSWER,
		     "the newest lacks it, but %s has lost the commits of %u others",
		     repo_name(fix.repo), first->undecided);
	}
	return finish(ruling, cause, error);
}

void ruling_free(struct ruling *ruling)
{
	g_free(ruling->commit);
	g_free(ruling->equivalent);
	g_free(ruling->uncompared);
	g_free(ruling->reverted_by);
	g_free(ruling->why);
	g_free(ruling);
}

json_t *ruling_json(const struct ruling *ruling)
{
	bool is_known = ruling->result != CONTAINS_UNKNOWN;
	json_t *json =
		json_pack("{so}", "contains",
			  is_known ? json_boolean(ruling->result == CONTAINS_YES) : json_null());

	json_set_text(json, "commit", ruling->commit);
	json_set_text(json, "upstream", ruling->built ? ruling->built->upstream : NULL);
	json_set_text(json, "built_from", ruling->built ? ruling->built->commit : NULL);
	json_set_text(json, "equivalent", ruling->equivalent);
	json_set_text(json, "uncompared", ruling->uncompared);
	json_set_text(json, "reverted_by", ruling->reverted_by);
	json_set_text(json, "reason", ruling->why);
	if (ruling->result == CONTAINS_NO)
		json_object_set_new(json, "behind", json_integer(ruling->behind));
	return json;
}
