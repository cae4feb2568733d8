/* [release] sections, and what `publish --declare` left: facts about packages that were built
 * elsewhere. */
#include "base/str.h"
#include "conda/provenance.h"
#include "conda/version.h"
#include "conda/wheel.h"
#include "query/search.h"

/* The names that a section about `package` speaks for, as a string list. */
static GPtrArray *aliases_of(const struct query *query, const char *package)
{
	const struct history *history = query_history(query, package);
	GPtrArray *names = strings_new();

	strings_add(names, package);
	for (guint i = 0; history && i < history->packages->len; i++)
		strings_add_unique(names, history->packages->pdata[i]);
	return names;
}

bool query_takes_exported(const struct query *query)
{
	return !query->is_exporting && !query->options.pin;
}

static enum evidence evidence_of(const struct release *release)
{
	return release->is_inferred ? EVIDENCE_INFERRED : EVIDENCE_DECLARED;
}

void search_releases(struct query *query, const struct what *what, GPtrArray *hits)
{
	if (!query_wants(query, EVIDENCE_DECLARED) && !query_wants(query, EVIDENCE_INFERRED))
		return;
	for (guint i = 0; i < query->files->len; i++) {
		const struct versions_file *file = query->files->pdata[i];

		query_note_place(query, "the [release] sections of %s", file->text->path);
		for (guint j = 0; j < file->releases->len; j++) {
			const struct release *release = file->releases->pdata[j];
			g_autoptr(GPtrArray) names = aliases_of(query, release->package);

			if (!query_wants(query, evidence_of(release)) ||
			    (release->is_inferred && !query_takes_exported(query)))
				continue;
			/* Which of the other names a release had is for the user to say. */
			for (guint k = 0; k < (query->asks_of_all ? 1 : names->len); k++)
				search_add_version(query, what, names->pdata[k], release->version,
						   hits);
		}
	}
}

bool release_speaks_for(const struct query *query, const struct release *release,
			const struct search_hit *hit)
{
	if (version_compare(release->version, hit->version) != 0)
		return false;
	g_autoptr(GPtrArray) names = aliases_of(query, release->package);

	return wheel_names_contain(names, hit->name);
}

static struct answer *already_declared(const struct search_hit *hit, const char *upstream)
{
	for (guint i = 0; i < hit->answers->len; i++) {
		struct answer *answer = hit->answers->pdata[i];

		if (answer->evidence == EVIDENCE_DECLARED &&
		    answer_is_about(answer, upstream, NULL))
			return answer;
	}
	return NULL;
}

struct answer *hit_add_fact(struct search_hit *hit, const struct release *release,
			    const struct release_commit *fact)
{
	g_autofree char *line = g_strdup_printf("%s:%d", fact->where.file->path, fact->where.line);
	struct answer *answer = hit_add_answer(hit, evidence_of(release), fact->upstream, fact->url,
					       fact->commit, fact->source ?: release->source ?: line);

	strings_add_all(answer->through, strings_vector(fact->through));
	strings_add_all(answer->caveats, STRV(fact->caveat));
	for (guint i = 0; i < fact->patches->pairs->len; i++) {
		const struct text_pair *patch = fact->patches->pairs->pdata[i];

		strings_add(answer->patches, patch->key);
		text_map_set(answer->patch_digests, patch->key,
			     *patch->value ? patch->value : NULL);
	}
	return answer;
}

/* The first section to speak wins, so a project can correct the shipped file. */
static void add_release(struct search_hit *hit, const struct release *release)
{
	for (guint i = 0; i < release->commits->len; i++) {
		const struct release_commit *fact = release->commits->pdata[i];
		struct answer *first = already_declared(hit, fact->upstream);

		if (first && commits_agree(first->commit, fact->commit))
			continue;
		hit_add_fact(hit, release, fact);
		if (first)
			g_ptr_array_add(
				first->overruled,
				g_ptr_array_steal_index(hit->answers, hit->answers->len - 1));
	}
}

static void add_matching(const struct query *query, struct search_hit *hit, bool by_alias)
{
	for (guint i = 0; i < query->files->len; i++) {
		const struct versions_file *file = query->files->pdata[i];

		for (guint j = 0; j < file->releases->len; j++) {
			const struct release *release = file->releases->pdata[j];

			if (wheel_names_equal(release->package, hit->name) != by_alias &&
			    !release->is_inferred && release_speaks_for(query, release, hit))
				add_release(hit, release);
		}
	}
}

static void add_from_ledger(struct search_hit *hit)
{
	g_autofree char *where = g_strdup_printf(
		"the ledger of %s, set %s", hit->channel->backend->location, hit->entry->set->id);

	for (guint i = 0; i < hit->declared->len; i++) {
		const struct provenance_source *source = hit->declared->pdata[i];

		if (str_is_hex(source->commit, COMMIT_DIGITS))
			hit_add_answer(hit, EVIDENCE_DECLARED, source->name, source->url,
				       source->commit, where);
	}
}

/* The ledger comes first, as it speaks of this very build. */
void add_declared(const struct query *query, struct search_hit *hit)
{
	if (hit->declared)
		add_from_ledger(hit);
	add_matching(query, hit, false);
	add_matching(query, hit, true);
}
