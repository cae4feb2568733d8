#include "query/archived.h"

#include "base/http/http.h"
#include "base/repo_url.h"
#include "base/str.h"
#include "conda/tie.h"
#include "query/recorded.h"
#include "upstream/git/history.h"
#include "upstream/pins/pin_file.h"

#define MAX_REMOTE_RECIPES 20

bool needs_recipe(const struct query *query, const struct search_hit *hit)
{
	const char *upstream = query->options.upstream;

	if (!hit->was_read || hit->built_from || hit->recipe_was_sought || hit_is_wheel(hit))
		return false;
	return query->options.wants_sources ||
	       (upstream ? !answers_find(hit->answers, upstream, NULL) : !hit_is_answered(hit));
}

static void read_recipe(struct query *query, struct search_hit *hit)
{
	bool is_local = hit->location && !http_is_url(hit->location);

	if (!is_local && !query->online && !query->options.wants_sources)
		return;
	if (is_local || query->remote_recipes++ < MAX_REMOTE_RECIPES)
		recorded_read_recipe(hit);
	else
		strings_add(hit->uninferred, "its recipe was not read, as too many builds match");
}

/* One of the user's repositories could have a tag of that name by chance. */
static bool is_named_like(const char *location, const struct listed_source *source)
{
	g_autofree char *name = repo_url_base_name(location);

	return pin_names_equal(name, source->name);
}

static bool is_asked_for(const struct query *query, const struct listed_source *source)
{
	return query->options.upstream && pin_names_equal(query->options.upstream, source->name);
}

/* --repo is the repository of the upstream in question, and a history may name another. */
static bool repo_option_applies(const struct query *query, const struct search_hit *hit,
				const struct listed_source *source)
{
	if (is_named_like(query->options.repository, source))
		return true;
	if (query->options.upstream || query->asks_about_many)
		return is_asked_for(query, source);
	for (guint i = 0; i < hit->built_from->sources->len; i++) {
		const struct listed_source *other = hit->built_from->sources->pdata[i];

		if (!str_equal(other->name, source->name) &&
		    (other->is_own || is_named_like(query->options.repository, other)))
			return false;
	}
	return !query->options.history && !query_history(query, hit->name);
}

/* --history is the repository of the project that the package is named after. */
static bool history_option_applies(const struct query *query, const struct search_hit *hit,
				   const struct listed_source *source)
{
	const struct history *section = query_history(query, hit->name);

	return is_named_like(query->options.history, source) ||
	       (!query->asks_about_many &&
		pin_names_equal(section ? section->name : hit->name, source->name));
}

static char *repository_of(const struct query *query, const struct search_hit *hit,
			   const struct listed_source *source)
{
	const struct history *section = query_history(query, hit->name);
	const struct pin *pin = query_pin(query, "", source->forge->repository);

	if (query->options.repository && repo_option_applies(query, hit, source))
		return g_strdup(query->options.repository);
	if (query->options.history && history_option_applies(query, hit, source))
		return g_strdup(query->options.history);
	if (pin && pin->url)
		return pin_location(query->files->pdata[0], pin);
	if (section && repo_url_alike(section->url, source->forge->repository))
		return g_strdup(section->url);
	return g_strdup(source->forge->repository);
}

static void add_answer(struct search_hit *hit, const struct listed_source *source,
		       enum evidence evidence, const char *commit)
{
	const struct archive_url *forge = source->forge;
	g_autofree char *where =
		g_strconcat(forge->is_release_asset ? "the release asset " : "the archive ",
			    source->location, NULL);
	struct answer *answer =
		hit_add_answer(hit, evidence, source->name, forge->repository, commit, where);

	answer->archive = g_strdup(source->location);
	answer->ref = g_strdup(forge->ref);
	answer->unnamed = true;
	answer->vendored = !source->is_own;
	if (forge->is_release_asset)
		strings_addf(answer->caveats,
			     "it was built from a file that was only attached to the tag %s, and "
			     "may hold other code",
			     forge->ref);
	strings_add_all(answer->patches, strings_vector(source->patches));
}

/* Many versions may share a repository, whose server is waited for only once. */
static char *resolve_tag(struct query *query, const char *url, const struct archive_url *forge,
			 GError **error)
{
	const char *why = text_map_get(query->unreachable, url);

	if (why)
		return or_null(fail(error, ERR_NO_ANSWER, "%s", why));
	if (!query->clones_archives && !repo_history_is_at_hand(url))
		return or_null(fail(error, ERR_NO_ANSWER,
				    "%s is cloned only for a question about this package alone",
				    forge->repository));
	char *commit = query_resolve_ref(query, url, forge->ref, error);

	if (!commit && query->online && !error_is(*error, ERR_CANCELLED) &&
	    !repo_history_is_at_hand(url))
		text_map_set(query->unreachable, url, (*error)->message);
	return commit;
}

/* A date from before the whole history was made up, as for a reproducible build. */
static bool is_later_than(struct repo *repo, const char *commit, int64_t date)
{
	g_autoptr(CommitInfo) info = repo && date ? repo_commit_info(repo, commit, NULL) : NULL;
	g_autoptr(GPtrArray) tips = strings_new();

	if (!info || info->time <= date)
		return false;
	strings_add(tips, commit);
	g_autoptr(GPtrArray) then = history_past_tips(repo, tips, date, date, NULL);

	return !then || then->len;
}

static char *commit_of_tag(struct query *query, const struct search_hit *hit,
			   const struct listed_source *source, GError **error)
{
	const char *ref = source->forge->ref;

	if (!strpbrk(ref, G_CSET_DIGITS))
		return or_null(fail(error, ERR_NO_ANSWER,
				    "'%s' has no number, and such a tag may move as a branch does",
				    ref));
	g_autofree char *url = repository_of(query, hit, source);
	g_autofree char *commit = resolve_tag(query, url, source->forge, error);

	if (commit &&
	    is_later_than(query_repo(query, url, NULL), commit, hit->built_from->built_at))
		return or_null(fail(error, ERR_NO_ANSWER,
				    "the tag %s has moved: its commit " SHORT_COMMIT
				    " is newer than the package",
				    ref, commit));
	return g_steal_pointer(&commit);
}

static bool add_tagged(struct query *query, struct search_hit *hit,
		       const struct listed_source *source, GError **error)
{
	g_autoptr(GError) cause = NULL;
	g_autofree char *commit = commit_of_tag(query, hit, source, &cause);

	if (commit)
		add_answer(hit, source, EVIDENCE_INFERRED, commit);
	return commit || note_reason(hit->uninferred, &cause, error);
}

/* The tree of its own source may pin an upstream that the recipe does not list. */
static bool is_worth_resolving(const struct query *query, const struct search_hit *hit,
			       const struct listed_source *source)
{
	const char *upstream = query->options.upstream;

	if (source->forge->kind == ARCHIVE_REF_BRANCH || !query_wants(query, EVIDENCE_INFERRED))
		return false;
	for (guint i = 0; upstream && i < hit->built_from->sources->len; i++)
		if (is_asked_for(query, hit->built_from->sources->pdata[i]))
			return is_asked_for(query, source);
	return source->is_own;
}

bool add_archived(struct query *query, struct search_hit *hit, GError **error)
{
	if (needs_recipe(query, hit))
		read_recipe(query, hit);
	for (guint i = 0; hit->built_from && i < hit->built_from->sources->len; i++) {
		const struct listed_source *source = hit->built_from->sources->pdata[i];

		if (!source->forge || hit_answer_for(hit, source))
			continue;
		if (archive_url_names_commit(source->forge))
			add_answer(hit, source, EVIDENCE_RECORDED, source->forge->ref);
		else if (is_worth_resolving(query, hit, source) &&
			 !add_tagged(query, hit, source, error))
			return false;
	}
	for (guint i = 0; i < hit->answers->len; i++) {
		struct answer *answer = hit->answers->pdata[i];

		answer->vendored = answer->vendored && !is_tracked(query, hit, answer);
	}
	return true;
}

static bool is_tied(const struct search_hit *hit, const struct answer *answer)
{
	g_autofree char *tie = tie_name(answer->upstream);

	return hit_depends_on(hit, tie);
}

bool is_tracked(const struct query *query, const struct search_hit *hit,
		const struct answer *answer)
{
	const struct history *history = query_history(query, hit->name);

	for (guint i = 0; history && i < history->upstreams->len; i++)
		if (answer_is_about(answer, history->upstreams->pdata[i], NULL))
			return true;
	return is_tied(hit, answer);
}

/* A history finds the project's commit too, and need not repeat what the archive led to. */
static void drop_repetitions(struct search_hit *hit)
{
	for (guint i = hit->answers->len; i-- > 0;) {
		const struct answer *answer = hit->answers->pdata[i];
		const struct answer *first = answers_find(hit->answers, answer->upstream, NULL);

		if (answer->secondary && !answer->archive && first && first->archive &&
		    str_equal(first->commit, answer->commit))
			g_ptr_array_remove_index(hit->answers, i);
	}
}

void rank_answers(struct search_hit *hit)
{
	bool has_dependency = false;

	drop_repetitions(hit);
	for (guint i = 0; i < hit->answers->len; i++) {
		const struct answer *answer = hit->answers->pdata[i];

		has_dependency |= answer_is_direct(answer) && !answer->archive;
	}
	/* As with a history, the question is then about that dependency, not about the project. */
	for (guint i = 0; has_dependency && i < hit->answers->len; i++) {
		struct answer *answer = hit->answers->pdata[i];

		answer->secondary |= answer->archive && !answer->vendored;
	}
}
