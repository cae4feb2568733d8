#include "query/exported.h"

#include "base/repo_url.h"
#include "base/str.h"
#include "upstream/pin_formats/tree_pin.h"

/* Borrowed, the project's before the shipped ones. A NULL `commit` gives all. */
static GPtrArray *sections_at(const struct query *query, const char *commit)
{
	GPtrArray *sections = g_ptr_array_new();

	for (guint i = 0; query_takes_exported(query) && i < query->files->len; i++) {
		const struct versions_file *file = query->files->pdata[i];

		for (guint j = 0; j < file->releases->len; j++) {
			struct release *release = file->releases->pdata[j];

			if (release->is_inferred && (!commit || str_equal(release->commit, commit)))
				g_ptr_array_add(sections, release);
		}
	}
	return sections;
}

/* A fork has tags of its own. A clone on this machine may be of anything, but speaks for itself. */
static bool is_of_another_repository(const struct release *release, const struct history *history)
{
	return history && release->url && !repo_url_is_local(history->url) &&
	       !repo_url_alike(release->url, history->url);
}

const struct release *exported_release(const struct query *query, const struct search_hit *hit)
{
	g_autoptr(GPtrArray) sections = sections_at(query, NULL);

	for (guint i = 0; i < sections->len; i++)
		if (release_speaks_for(query, sections->pdata[i], hit) &&
		    !is_of_another_repository(sections->pdata[i], query_history(query, hit->name)))
			return sections->pdata[i];
	return NULL;
}

bool exported_knows(const struct query *query, const char *commit)
{
	g_autoptr(GPtrArray) sections = sections_at(query, commit);

	return sections->len;
}

GPtrArray *exported_names(const struct query *query, const char *commit)
{
	g_autoptr(GPtrArray) sections = sections_at(query, commit);
	GPtrArray *names = strings_new();

	for (guint i = 0; i < sections->len; i++) {
		const struct release *release = sections->pdata[i];

		for (guint j = 0; j < release->commits->len; j++)
			strings_add_unique(
				names,
				((struct release_commit *)release->commits->pdata[j])->upstream);
		for (guint j = 0; j < release->unknown->pairs->len; j++)
			strings_add_unique(
				names,
				((struct text_pair *)release->unknown->pairs->pdata[j])->key);
	}
	return names;
}

/* A project also goes by the names of its packages. */
static bool is_called(const struct query *query, const char *name, const char *upstream)
{
	const struct history *section = query_history_named(query, name);

	return pin_names_equal(name, upstream) ||
	       (section && section == query_history_named(query, upstream));
}

static const struct release_commit *find_fact(const struct query *query,
					      const struct release *release, const char *upstream)
{
	const struct release_commit *by_repository = NULL;
	unsigned repositories = 0;

	for (guint i = 0; i < release->commits->len; i++) {
		const struct release_commit *fact = release->commits->pdata[i];
		g_autofree char *base = fact->url ? repo_url_base_name(fact->url) : NULL;

		if (is_called(query, fact->upstream, upstream))
			return fact;
		if (base && pin_names_equal(base, upstream) && !repositories++)
			by_repository = fact;
	}
	return repositories == 1 ? by_repository : NULL;
}

static const char *find_gap(const struct query *query, const struct release *release,
			    const char *upstream)
{
	for (guint i = 0; i < release->unknown->pairs->len; i++) {
		const struct text_pair *gap = release->unknown->pairs->pdata[i];

		if (is_called(query, gap->key, upstream))
			return gap->value;
	}
	return NULL;
}

struct answer *exported_answer(const struct query *query, const char *commit, const char *upstream,
			       struct search_hit *hit, GError **error)
{
	g_autoptr(GPtrArray) sections = sections_at(query, commit);

	for (guint i = 0; i < sections->len; i++) {
		const struct release *release = sections->pdata[i];
		const struct release_commit *fact = find_fact(query, release, upstream);
		const char *gap = find_gap(query, release, upstream);

		if (fact) {
			struct answer *answer = hit_add_fact(hit, release, fact);

			str_replace(&answer->upstream, g_strdup(upstream));
			return answer;
		}
		if (gap)
			return or_null(fail(error, ERR_NO_ANSWER, "%s", gap));
	}
	return or_null(fail(error, ERR_NOT_FOUND,
			    "its [release] section names no pin of %s at commit " SHORT_COMMIT,
			    upstream, commit));
}
