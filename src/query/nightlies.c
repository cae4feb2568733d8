#include "query/nightlies.h"

#include "base/str.h"
#include "query/search.h"

static void nightly_free(struct nightly *nightly)
{
	g_free(nightly->title);
	g_ptr_array_unref(nightly->answers);
	g_ptr_array_unref(nightly->packages);
	g_free(nightly);
}

static GPtrArray *nightlies_new(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)nightly_free);
}

static struct nightly *add_nightly(GPtrArray *nightlies, char *title,
				   const struct ledger_entry *entry)
{
	struct nightly *nightly = g_new(struct nightly, 1);

	*nightly = (struct nightly){ title, entry, hits_new(), g_ptr_array_new() };
	g_ptr_array_add(nightlies, nightly);
	return nightly;
}

static void add_package(struct nightly *nightly, struct search_hit *hit)
{
	g_ptr_array_add(nightly->packages, hit);
	for (guint i = 0; i < hit->answers->len; i++) {
		struct answer *answer = hit->answers->pdata[i];

		if (!answers_find(nightly->answers, answer->upstream, NULL))
			g_ptr_array_add(nightly->answers, answer);
	}
}

/* No gate makes a set's packages agree about an indirect commit, so it may have no one answer. */
static void ask_indirect(struct nightly *nightly, const char *upstream)
{
	const struct answer *agreed = NULL;

	if (answers_find(nightly->answers, upstream, NULL))
		return;
	for (guint i = 0; i < nightly->packages->len; i++) {
		const struct search_hit *hit = nightly->packages->pdata[i];
		const struct answer *answer = answers_find(hit->indirect, upstream, NULL);

		if (answer && agreed && !commits_agree(answer->commit, agreed->commit))
			return;
		agreed = agreed ?: answer;
	}
	if (agreed)
		g_ptr_array_add(nightly->answers, (struct answer *)agreed);
}

/* A night is tried in a conda environment. */
static bool is_installed(const struct set_package *package, const char *platform)
{
	return !package->is_wheel && set_package_is_for(package, platform);
}

static void add_set(GPtrArray *nightlies, const struct open_channel *open,
		    const struct ledger_entry *entry, const char *platform)
{
	const struct set *set = entry->set;
	struct nightly *nightly = add_nightly(
		nightlies, g_strdup_printf("%s (set %s)", set_version(set), set->id), entry);

	for (int ties = false; ties <= true; ties++)
		for (guint i = 0; i < set->packages->len; i++) {
			const struct set_package *package = set->packages->pdata[i];

			if (package->is_tie == ties && is_installed(package, platform))
				add_package(nightly, hit_from_ledger(open, entry, package));
		}
}

static bool is_for(const struct set *set, const char *platform)
{
	if (set->platforms->len && !set_has_any_platform(set, STRV(platform, "noarch")))
		return false;
	for (guint i = 0; i < set->packages->len; i++)
		if (is_installed(set->packages->pdata[i], platform))
			return true;
	return false;
}

static void add_sets(GPtrArray *nightlies, const struct open_channel *open, const char *label,
		     const char *series, const char *platform)
{
	g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < open->ledger->entries->len; i++) {
		const struct ledger_entry *entry = open->ledger->entries->pdata[i];
		const struct set *set = entry->set;

		if (ledger_entry_is_on(open->ledger, entry, label) && is_for(set, platform) &&
		    entry->state != ENTRY_PUBLISHING &&
		    (!series || str_equal(set->series, series)) && g_hash_table_add(ids, set->id))
			add_set(nightlies, open, entry, platform);
	}
}

GPtrArray *nightlies_in_ledger(struct query *query, const char *channel, const char *series,
			       GError **error)
{
	const struct open_channel *open = query_channel(query, channel, error);

	if (!open)
		return NULL;
	GPtrArray *nightlies = nightlies_new();

	add_sets(nightlies, open, open->label ? open->label : LABEL_NIGHTLY, series,
		 query->options.platform);
	if (!nightlies->len && !open->label)
		add_sets(nightlies, open, NULL, series, query->options.platform);
	for (guint i = 0; query->options.upstream && i < nightlies->len; i++)
		ask_indirect(nightlies->pdata[i], query->options.upstream);
	return nightlies;
}

GPtrArray *nightlies_of_package(struct query *query, const char *name, GError **error)
{
	g_autoptr(What) what = what_parse(name, error);

	if (what)
		what->kind = WHAT_CONDA;
	g_autoptr(GPtrArray) hits = what ? query_search(query, what, error) : NULL;
	const struct search_hit *previous = NULL;
	struct nightly *nightly = NULL;

	if (!hits)
		return NULL;
	GPtrArray *nightlies = nightlies_new();

	while (hits->len) {
		g_autoptr(SearchHit) hit = g_ptr_array_steal_index(hits, 0);

		if (!hit_is_published(hit))
			continue;
		if (!previous || !str_equal(previous->version, hit->version) ||
		    hit_build_number(previous) != hit_build_number(hit))
			nightly = add_nightly(nightlies, hit_title(hit), NULL);
		previous = hit;
		add_package(nightly, g_steal_pointer(&hit));
	}
	return nightlies;
}

bool nightly_is_published(const struct nightly *nightly)
{
	return hit_is_published(nightly->packages->pdata[0]);
}

bool nightly_can_be_installed(const struct nightly *nightly)
{
	const struct search_hit *first = nightly->packages->pdata[0];

	return hit_is_published(first) ||
	       (nightly->entry->state == ENTRY_WITHDRAWN && first->channel->store);
}

bool fail_no_nightlies(struct query *query, const char *channel, GError **error)
{
	const struct open_channel *open = query_channel(query, channel, error);

	return open && channel_need_ledger(open->channel, error) &&
	       channel_need_existing(open->channel, query->options.platform, error) &&
	       fail(error, ERR_NO_ANSWER, "the ledger of %s has no such sets for %s",
		    open->channel->backend->location, query->options.platform);
}

json_t *nightly_json(const struct nightly *nightly)
{
	const struct search_hit *first = nightly->packages->pdata[0];
	json_t *commits = json_object();
	json_t *json =
		json_pack("{so so}", "version", json_text(first->version), "commits", commits);

	for (guint i = 0; i < nightly->answers->len; i++) {
		const struct answer *answer = nightly->answers->pdata[i];

		json_set_text(commits, answer->upstream, answer->commit);
	}
	if (!nightly->entry)
		return json;
	g_autofree char *time = str_utc_time(nightly->entry->published_at);

	json_set_text(json, "set", nightly->entry->set->id);
	json_set_text(json, "label", nightly->entry->label);
	json_set_text(json, "state", entry_state_name(nightly->entry->state));
	json_set_text(json, "published_at", time);
	return json;
}
