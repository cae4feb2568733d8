#include "channel/tie_plan.h"

#include "base/str.h"
#include "channel/erasure.h"
#include "channel/inventory.h"

/* The ties that a label needs. Reading every record is costly, so it is done only on demand. */
struct demand {
	struct round *round;
	const GPtrArray *plans;
	GHashTable *open; /* the round's open entries, as a set */
	GHashTable *ties;
	bool is_complete; /* else it has only those of the packages that are about to be listed */
	bool is_unknown;  /* an index cannot be read, and may need any */
};

static void add_arrivals(struct demand *demand)
{
	for (guint i = 0; i < demand->plans->len; i++) {
		const struct index_plan *plan = demand->plans->pdata[i];
		GHashTableIter each;
		void *record;

		g_hash_table_iter_init(&each, plan->to_list);
		while (g_hash_table_iter_next(&each, NULL, &record))
			ties_add_of_record(demand->ties, record);
		demand->is_unknown |= !index_plan_is_used(plan);
	}
}

/* Another tool may publish for a platform that no set has. */
static bool add_other_subdirs(struct demand *demand, GError **error)
{
	g_autoptr(GPtrArray) subdirs =
		inventory_of_store(demand->round->channel, demand->round->label, error);

	for (guint i = 0; subdirs && i < subdirs->len; i++) {
		const struct listing *listing =
			&((struct subdir_files *)subdirs->pdata[i])->listing;
		g_autoptr(GBytes) text = NULL;

		if (index_plan_find(demand->plans, listing->subdir))
			continue;
		if (!listing_read_text(listing, &text, NULL, error))
			return false;
		g_autoptr(Repodata) repodata = listing_parse(listing, text, REPODATA_FILE, NULL);

		if (repodata)
			ties_add_needed(demand->ties, repodata, NULL);
		demand->is_unknown |= !repodata || repodata_is_blank(repodata);
	}
	return subdirs != NULL;
}

static bool complete_demand(struct demand *demand, GError **error)
{
	if (demand->is_complete)
		return true;
	demand->is_complete = true;
	for (guint i = 0; i < demand->plans->len; i++) {
		const struct index_plan *plan = demand->plans->pdata[i];

		ties_add_needed(demand->ties, plan->repodata, plan->to_unlist);
	}
	return add_other_subdirs(demand, error);
}

/*
 * A prune that had no reason to spare the file may still delete it. So its set must be settled,
 * after which no lease begins, and the last lease must have ended.
 */
static bool list_again(struct round *round, struct index_plan *plan, const struct holding *tie,
		       GError **error)
{
	struct shelf *shelf = round->errand->shelf;
	const char *file = set_package_file_name(tie->package);
	g_autoptr(GPtrArray) barred = repodata_removed(plan->repodata);
	g_autoptr(GPtrArray) files = strings_new();
	bool is_unsettled =
		(tie->states & STATE_BIT(ENTRY_PRUNING)) && !round->channel->store->ops->lock;

	round->awaits_pruning |= is_unsettled;
	if (is_unsettled || strings_contain(barred, file))
		return true;
	strings_add(files, file);
	int64_t deadline = erasure_deadline_of(tie);

	if (deadline)
		shelf_forget_ties(shelf);
	if (!erasure_outlast(round->channel, deadline, error) ||
	    !shelf_read(shelf, &plan->listing, files, false, error))
		return false;
	const struct package_record *record = shelf_record(shelf, &plan->listing, file);

	if (record)
		index_plan_record(round, plan, file, record);
	return true;
}

static bool is_changing(const struct demand *demand, const struct holding *tie)
{
	for (guint i = 0; i < tie->entries->len; i++)
		if (g_hash_table_contains(demand->open, tie->entries->pdata[i]))
			return true;
	return false;
}

static bool plan_tie(struct demand *demand, const struct holding *tie, GError **error)
{
	struct round *round = demand->round;
	struct index_plan *plan = index_plan_find(demand->plans, tie->package->path);
	const char *file = set_package_file_name(tie->package);
	bool is_listed = index_plan_will_list(plan, file);
	bool is_found = plan->files && sorted_strings_contain(plan->files, file);
	bool is_at_stake = is_listed || is_found || is_changing(demand, tie);

	if (!index_plan_is_used(plan))
		return true;
	if (is_at_stake && !complete_demand(demand, error))
		return false;
	bool is_needed =
		ties_contain(demand->ties, tie->package) ||
		(is_at_stake && holdings_need(round->holdings, STATES_SHOWN, tie->package));

	if (is_needed || (is_listed && demand->is_unknown))
		g_hash_table_add(round->spared, g_strdup(tie->package->path));
	else if (is_listed)
		g_hash_table_add(plan->to_unlist, g_strdup(file));
	return !is_needed || (is_listed && !is_found) || list_again(round, plan, tie, error);
}

bool tie_plan_add(struct round *round, const GPtrArray *plans, GError **error)
{
	g_autoptr(GHashTable) ties = string_set_new();
	g_autoptr(GHashTable) open = g_hash_table_new(NULL, NULL);
	struct demand demand = { round, plans, open, ties };

	for (guint i = 0; i < round->open->len; i++)
		g_hash_table_add(open, round->open->pdata[i]);
	add_arrivals(&demand);
	for (guint i = 0; i < round->holdings->all->len; i++) {
		const struct holding *holding = round->holdings->all->pdata[i];

		if (holding->package->is_tie && !(holding->states & STATES_SHOWN) &&
		    !plan_tie(&demand, holding, error))
			return false;
	}
	return true;
}
