#include "query/completion.h"

#include "base/str.h"
#include "query/archived.h"

/* A foreign package knows its sources by their repositories; the project calls them by pin. */
static void name_by_pins(const struct query *query, struct search_hit *hit)
{
	for (guint i = 0; i < hit->answers->len; i++) {
		struct answer *answer = hit->answers->pdata[i];
		const struct pin *pin = answer->unnamed ? query_pin(query, "", answer->url) : NULL;

		if (pin)
			str_replace(&answer->upstream, g_strdup(pin->name));
	}
}

static void keep_evidence(GPtrArray *answers, const char *kind)
{
	for (guint i = answers->len; kind && i-- > 0;)
		if (!str_equal(evidence_name(((struct answer *)answers->pdata[i])->evidence), kind))
			g_ptr_array_remove_index(answers, i);
}

/* A question about commits reaches what VERSIONS pins `from` a source that the package records. */
static bool add_followers(struct query *query, struct search_hit *hit, GError **error)
{
	const GPtrArray *pins = ((struct versions_file *)query->files->pdata[0])->pins;

	for (guint i = 0; query->options.needs_urls && i < pins->len; i++) {
		const struct pin *pin = pins->pdata[i];

		if (pin->from && answers_find(hit->answers, pin->from, NULL) &&
		    !add_pinned(query, hit, pin->name, error))
			return false;
	}
	return true;
}

bool query_complete(struct query *query, struct search_hit *hit, GError **error)
{
	const char *upstream = query->options.upstream;

	keep_evidence(hit->answers, evidence_name(EVIDENCE_RECORDED));
	g_ptr_array_set_size(hit->uninferred, 0);
	hit->lacks_a_pin = false;
	if (!add_archived(query, hit, error))
		return false;
	name_by_pins(query, hit);
	if (query_wants(query, EVIDENCE_DECLARED))
		add_declared(query, hit);
	if (query_wants(query, EVIDENCE_INFERRED) &&
	    (!add_inferred(query, hit, error) ||
	     !(upstream ? add_pinned(query, hit, upstream, error)
			: add_followers(query, hit, error))))
		return false;
	rank_answers(hit);
	return true;
}

static bool is_wanted(const struct query *query, const struct answer *answer)
{
	const char *upstream = query->options.upstream;

	return query_wants(query, answer->evidence) &&
	       (upstream ? answer_is_about(answer, upstream, NULL)
			 : query->commit || answer_is_direct(answer));
}

bool hits_answer_query(const struct query *query, const GPtrArray *hits, bool with_url)
{
	for (guint i = 0; i < hits->len; i++) {
		const GPtrArray *answers = ((struct search_hit *)hits->pdata[i])->answers;

		for (guint j = 0; j < answers->len; j++) {
			const struct answer *answer = answers->pdata[j];

			if (is_wanted(query, answer) &&
			    (!query->commit || commits_agree(answer->commit, query->commit)) &&
			    (!with_url || answer->url || query_pin(query, answer->upstream, NULL)))
				return true;
		}
	}
	return false;
}

static void keep_upstream(struct search_hit *hit, const char *upstream)
{
	g_autoptr(GPtrArray) others = strings_new();

	for (guint i = hit->answers->len; i-- > 0;) {
		struct answer *answer = hit->answers->pdata[i];

		answer->secondary = answer->vendored = false;
		if (answer_is_about(answer, upstream, NULL))
			continue;
		strings_add_unique(others, answer->upstream);
		g_ptr_array_remove_index(hit->answers, i);
	}
	for (guint i = 0; i < hit->indirect->len; i++)
		strings_add_unique(others, ((struct answer *)hit->indirect->pdata[i])->upstream);
	g_autofree char *names = strings_join(others, ", ");

	if (!hit->answers->len && !hit->uninferred->len && others->len)
		strings_addf(hit->uninferred, "its upstreams are %s, not %s", names, upstream);
}

void hit_settle(const struct query *query, struct search_hit *hit)
{
	keep_evidence(hit->answers, query->options.evidence);
	keep_evidence(hit->indirect, query->options.evidence);
	answers_settle(hit->answers);
	if (query->options.upstream)
		keep_upstream(hit, query->options.upstream);
}

static bool is_read_from_a_tree(const struct answer *answer)
{
	return answer->evidence == EVIDENCE_INFERRED && answer->pinned;
}

/* False if a history would only confirm what is known, which is not worth the network. */
static bool needs_its_history(const struct query *query, const struct search_hit *hit)
{
	g_autoptr(GPtrArray) known = g_ptr_array_new();
	bool needs = hit->lacks_a_pin;

	for (guint i = 0; i < hit->answers->len; i++) {
		struct answer *answer = hit->answers->pdata[i];

		if (is_read_from_a_tree(answer))
			needs |= !answers_find(known, answer->upstream, answer->url);
		else if (is_wanted(query, answer))
			g_ptr_array_add(known, answer);
	}
	return needs || !known->len;
}

static bool complete_all(struct query *query, const void *data, bool *needs_files, GError **error)
{
	const GPtrArray *hits = data;

	for (guint i = 0; i < hits->len; i++) {
		if (!query_complete(query, hits->pdata[i], error))
			return false;
		*needs_files |= needs_its_history(query, hits->pdata[i]);
	}
	return true;
}

bool hits_complete(struct query *query, const GPtrArray *hits, GError **error)
{
	return query_in_rounds(query, complete_all, hits, error);
}
