#include "query/builds_of.h"

#include "base/report.h"
#include "base/str.h"
#include "conda/tag_version.h"
#include "query/known_sources.h"
#include "query/search.h"
#include "upstream/pins/commit_text.h"

#define MAX_LISTED 5
#define MAX_DOUBT_LENGTH 300

static char *parse_commit(const char *text, GError **error)
{
	g_autofree char *trimmed = g_strstrip(g_strdup(text));
	g_autofree char *commit = commit_from_text(trimmed, NULL);

	if (commit && strlen(commit) >= SHORTEST_HASH)
		return g_steal_pointer(&commit);
	fail(error, ERR_INVALID, "'%s' is not a hash of %d to %d digits, nor a commit's URL", text,
	     SHORTEST_HASH, COMMIT_DIGITS);
	return or_null(fail_hint(error, "`git rev-parse` gives the hash of a tag or a branch"));
}

static bool has_gap(const struct search_hit *hit)
{
	return !hit_is_answered(hit) || hit->is_uncertain || hit->lacks_a_pin;
}

static bool is_one_version(const struct search_hit *a, const struct search_hit *b)
{
	return str_equal(a->name, b->name) && str_equal(a->version, b->version);
}

static void keep_answers_for(struct search_hit *hit, const char *commit, const GPtrArray *others)
{
	bool stands_apart = false;

	for (guint i = 0; i < others->len; i++)
		stands_apart |= is_one_version(hit, others->pdata[i]);
	g_ptr_array_set_size(hit->indirect, 0);
	for (guint i = hit->answers->len; i-- > 0;) {
		struct answer *answer = hit->answers->pdata[i];

		answer->secondary = false;
		answer->stands_apart = stands_apart;
		if (!commits_agree(answer->commit, commit))
			g_ptr_array_remove_index(hit->answers, i);
	}
}

/* Leaves the hits that have the commit, and returns the others. */
static GPtrArray *sift(GPtrArray *hits, const char *commit)
{
	GPtrArray *others = hits_new();

	for (guint i = 0; i < hits->len;)
		if (hit_has_commit(hits->pdata[i], commit))
			i++;
		else
			g_ptr_array_add(others, g_ptr_array_steal_index(hits, i));
	for (guint i = 0; i < hits->len; i++)
		keep_answers_for(hits->pdata[i], commit, others);
	return others;
}

/* A [release] section may give only the start of a commit, which then fits more than one. */
static bool check_one_commit(const GPtrArray *hits, const char *commit, GError **error)
{
	g_autoptr(GPtrArray) answers = hits_listed_answers(hits);
	g_autoptr(GPtrArray) commits = strings_new(), lines = strings_new();
	bool differ = false;

	for (guint i = 0; i < answers->len; i++) {
		const struct answer *answer = answers->pdata[i];

		if (strings_contain(commits, answer->commit))
			continue;
		for (guint j = 0; j < commits->len; j++)
			differ |= !commits_agree(commits->pdata[j], answer->commit);
		strings_add(commits, answer->commit);
		strings_addf(lines, "%s  %s, in %s %s", answer->commit, answer->upstream,
			     answer->package, answer->version);
	}
	if (!differ)
		return true;
	g_autofree char *list = strings_join(lines, "\n  ");

	fail(error, ERR_NO_ANSWER, "%s is ambiguous, as several commits start with it:\n  %s",
	     commit, list);
	return fail_hint(error, "give more of the hash");
}

/*
 * The `others` that may have the commit too. Once some are `found`, only their namesakes count. A
 * version of which no build was seen counts only if the question leads to its project.
 */
static char *describe_doubts(const struct query *query, const GPtrArray *found,
			     const GPtrArray *others)
{
	g_autoptr(GPtrArray) lines = strings_new();
	bool counts_versions = !query->asks_of_all || query->options.history;

	for (guint i = 0; i < others->len; i++) {
		const struct search_hit *hit = others->pdata[i];

		if (!has_gap(hit) || (!hit->build && !counts_versions) ||
		    (found->len && !hits_find(found, hit->name)))
			continue;
		g_autofree char *title = hit_title(hit);
		g_autoptr(GPtrArray) reasons = hit_reasons(hit);
		const char *why = *strings_vector(hit->uninferred) ?: *strings_vector(reasons);
		g_autofree char *line = g_strjoin(": ", title, why, NULL);

		g_ptr_array_add(lines,
				str_shorten(g_strdelimit(line, "\n", ' '), MAX_DOUBT_LENGTH));
	}
	if (!lines->len)
		return NULL;
	g_autofree char *list = strings_join_first(lines, MAX_LISTED, "\n  ");

	return g_strconcat("not every commit is known for:\n  ", list, NULL);
}

static bool fail_no_build(const struct query *query, const char *what, const char *doubts,
			  GError **error)
{
	g_autofree char *places = query_places(query);

	fail(error, ERR_NO_ANSWER, "found no build%s%s that was made from %s%s%s%s",
	     what ? " of " : "", what ?: "", query->commit, doubts ? "\n" : "", doubts ?: "",
	     places);
	return fail_hint(error, WHERE_ELSE_TO_LOOK);
}

GPtrArray *query_builds_of(struct query *query, const char *commit, const char *text,
			   GError **error)
{
	str_replace(&query->commit, parse_commit(commit, error));
	g_autoptr(What) what = query->commit ? what_parse(text ?: "*", error) : NULL;

	query->asks_of_all = !text;
	g_autoptr(GPtrArray) hits = what ? query_search(query, what, error) : NULL;

	if (!hits)
		return NULL;
	if (text && !hits->len)
		return or_null(query_fail_unanswered(query, what, hits, error));
	g_autoptr(GPtrArray) others = sift(hits, query->commit);
	g_autofree char *doubts = describe_doubts(query, hits, others);

	if (!hits->len)
		return or_null(fail_no_build(query, text, doubts, error));
	if (!check_one_commit(hits, query->commit, error))
		return NULL;
	if (doubts)
		report_warning("%s", doubts);
	return g_steal_pointer(&hits);
}
