#include "query/nightlies.h"

#include "base/str.h"
#include "conda/platform.h"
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

	*nightly = (struct nightly){ title, entry, sightings_new(), g_ptr_array_new() };
	g_ptr_array_add(nightlies, nightly);
	return nightly;
}

static void add_package(struct nightly *nightly, struct sighting *sighting)
{
	g_ptr_array_add(nightly->packages, sighting);
	for (guint i = 0; i < sighting->answers->len; i++) {
		struct answer *answer = sighting->answers->pdata[i];

		if (!answers_find(nightly->answers, answer->upstream, NULL))
			g_ptr_array_add(nightly->answers, answer);
	}
}

static void add_set(GPtrArray *nightlies, const struct open_channel *open,
		    const struct ledger_entry *entry)
{
	const struct set *set = entry->set;
	struct nightly *nightly = add_nightly(
		nightlies, g_strdup_printf("%s (set %s)", set_version(set), set->id), entry);

	for (int ties = false; ties <= true; ties++)
		for (guint i = 0; i < set->packages->len; i++) {
			const struct set_package *package = set->packages->pdata[i];

			if (package->is_tie == ties)
				add_package(nightly, sighting_from_ledger(open, entry, package));
		}
}

static bool is_native(const struct set *set)
{
	return !set->platform || str_equal(set->platform, platform_native()) ||
	       str_equal(set->platform, "noarch");
}

static void add_sets(GPtrArray *nightlies, const struct open_channel *open, const char *label,
		     const char *series)
{
	g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < open->ledger->entries->len; i++) {
		const struct ledger_entry *entry = open->ledger->entries->pdata[i];
		const struct set *set = entry->set;

		if (ledger_entry_is_on(open->ledger, entry, label) && is_native(set) &&
		    entry->state != ENTRY_PUBLISHING && set->packages->len &&
		    (!series || str_equal(set->series, series)) && g_hash_table_add(ids, set->id))
			add_set(nightlies, open, entry);
	}
}

GPtrArray *nightlies_in_ledger(struct query *query, const char *channel, const char *series,
			       GError **error)
{
	const struct open_channel *open = query_channel(query, channel, error);

	if (!open)
		return NULL;
	GPtrArray *nightlies = nightlies_new();

	add_sets(nightlies, open, open->label ? open->label : LABEL_NIGHTLY, series);
	if (!nightlies->len && !open->label)
		add_sets(nightlies, open, NULL, series);
	return nightlies;
}

GPtrArray *nightlies_of_package(struct query *query, const char *name, GError **error)
{
	g_autoptr(What) what = what_parse(name, error);
	g_autoptr(GPtrArray) sightings = what ? query_search(query, what, error) : NULL;
	const struct sighting *previous = NULL;
	struct nightly *nightly = NULL;

	if (!sightings)
		return NULL;
	GPtrArray *nightlies = nightlies_new();

	while (sightings->len) {
		g_autoptr(Sighting) sighting = g_ptr_array_steal_index(sightings, 0);

		if (!sighting_is_published(sighting))
			continue;
		if (!previous || !str_equal(previous->version, sighting->version) ||
		    sighting_build_number(previous) != sighting_build_number(sighting))
			nightly = add_nightly(nightlies, sighting_title(sighting), NULL);
		previous = sighting;
		add_package(nightly, g_steal_pointer(&sighting));
	}
	return nightlies;
}

bool nightly_is_published(const struct nightly *nightly)
{
	return sighting_is_published(nightly->packages->pdata[0]);
}

bool nightly_can_be_installed(const struct nightly *nightly)
{
	const struct sighting *first = nightly->packages->pdata[0];

	return sighting_is_published(first) || (nightly->entry->state == ENTRY_WITHDRAWN &&
						backend_is_store(first->channel->backend));
}

bool fail_no_nightlies(struct query *query, const char *channel, GError **error)
{
	const struct open_channel *open = query_channel(query, channel, error);

	return open && channel_need_ledger(open->channel, error) &&
	       channel_need_existing(open->channel, error) &&
	       fail(error, ERR_NO_ANSWER, "the ledger of %s has no such sets for %s",
		    open->channel->backend->location, platform_native());
}

json_t *nightly_json(const struct nightly *nightly)
{
	const struct sighting *first = nightly->packages->pdata[0];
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
