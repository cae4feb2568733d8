/*
 * A set appears in noarch first and leaves it last. So a tie is there before what needs it, and a
 * set can be installed only from the moment when its platform's index is swapped.
 */
#include "channel/index_swap.h"

#include "base/str.h"
#include "channel/simple_plan.h"
#include "channel/tie_plan.h"

enum changes {
	LISTING = 1 << 0,
	UNLISTING = 1 << 1,
};

static bool is_fenced(const struct index_plan *plan)
{
	return plan->listing.channel->store->ops->lock ||
	       repodata_revision(plan->repodata) >= plan->fence;
}

/* The names in a table, as a sorted string list. */
static GPtrArray *names_of(GHashTable *table, bool wanted)
{
	g_autofree const char **keys = (const char **)g_hash_table_get_keys_as_array(table, NULL);
	GPtrArray *names = strings_new();

	if (wanted)
		strings_add_all(names, keys);
	strings_sort(names);
	return names;
}

/* One swap of one index. The lists hold file names. */
typedef struct swap {
	struct round *round;
	struct index_plan *plan;
	GPtrArray *added, *updated, *removed;
} Swap;

static void swap_clear(struct swap *swap)
{
	g_ptr_array_unref(swap->added);
	g_ptr_array_unref(swap->updated);
	g_ptr_array_unref(swap->removed);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Swap, swap_clear)

static struct swap apply(struct round *round, struct index_plan *plan, enum changes changes)
{
	g_autoptr(GPtrArray) listed = names_of(plan->to_list, changes & LISTING);
	struct swap swap = { round, plan, strings_new(), strings_new(),
			     names_of(plan->to_unlist, changes & UNLISTING) };

	for (guint i = 0; i < listed->len; i++) {
		const char *file = listed->pdata[i];
		GPtrArray *kind = repodata_has(plan->repodata, file) ? swap.updated : swap.added;

		if (repodata_list(plan->repodata, file, g_hash_table_lookup(plan->to_list, file)))
			strings_add(kind, file);
	}
	for (guint i = 0; i < swap.removed->len; i++)
		repodata_set(plan->repodata, swap.removed->pdata[i], NULL);
	return swap;
}

/* How many of the files no unsettled decision accounts for. */
static guint count_repairs(const struct swap *swap, const GPtrArray *files)
{
	guint count = 0;

	for (guint i = 0; i < files->len; i++) {
		const struct holding *holding = holdings_find(
			swap->round->holdings, swap->plan->listing.subdir, files->pdata[i]);

		count += !holding ||
			 !(holding->package->is_tie || (holding->states & STATES_UNSETTLED));
	}
	return count;
}

static void report(const struct swap *swap)
{
	struct index_report *report = swap->plan->report;

	if (report) {
		g_autoptr(GPtrArray) listed = repodata_files(swap->plan->repodata);

		report->packages = listed->len;
		strings_add_all(report->added, strings_vector(swap->added));
		strings_add_all(report->updated, strings_vector(swap->updated));
		strings_add_all(report->removed, strings_vector(swap->removed));
		return;
	}
	guint added = count_repairs(swap, swap->added),
	      removed = count_repairs(swap, swap->removed);
	g_autofree char *key = listing_key(&swap->plan->listing, REPODATA_FILE);

	if (added || removed)
		report_warning("%s/%s was out of line, and is repaired: %u added, %u removed",
			       swap->round->channel->backend->location, key, added, removed);
}

static bool needs_writing(const struct index_plan *plan)
{
	return repodata_changed(plan->repodata) || !is_fenced(plan) || plan->is_blank ||
	       plan->is_damaged || (!plan->version && (plan->must_exist || plan->report));
}

/* run_exports.json follows the index, as far as the packages are ours or have been read. */
static bool follow_index(struct repodata *exports, void *data, GError **error)
{
	const struct swap *swap = data;
	const struct index_plan *plan = swap->plan;
	struct shelf *shelf = swap->round->errand->shelf;
	int64_t revision = repodata_revision(plan->repodata);
	g_autoptr(GPtrArray) had = repodata_files(exports);
	g_autoptr(GPtrArray) listed = repodata_files(plan->repodata);
	g_autoptr(GPtrArray) wanted = strings_copy(swap->updated);

	if (repodata_revision(exports) > MAX(revision, swap->round->ledger->revision))
		return true;
	for (guint i = 0; i < had->len; i++)
		if (!repodata_has(plan->repodata, had->pdata[i]))
			repodata_set(exports, had->pdata[i], NULL);
	for (guint i = 0; i < listed->len; i++)
		if (!repodata_has(exports, listed->pdata[i]) &&
		    (plan->files ||
		     holdings_find(swap->round->holdings, plan->listing.subdir, listed->pdata[i])))
			strings_add(wanted, listed->pdata[i]);
	strings_sort_unique(wanted);
	if (!shelf_read(shelf, &plan->listing, wanted, false, error))
		return false;
	for (guint i = 0; i < wanted->len; i++)
		repodata_set(exports, wanted->pdata[i],
			     shelf_run_exports(shelf, &plan->listing, wanted->pdata[i]));
	if (repodata_revision(exports) < revision)
		repodata_set_revision(exports, revision);
	return true;
}

static bool write_index(struct swap *swap, GError **error)
{
	struct round *round = swap->round;
	struct index_plan *plan = swap->plan;
	g_autoptr(GError) cause = NULL;

	if (!round->channel->store->ops->lock && round->ledger->revision)
		repodata_set_revision(plan->repodata, round->ledger->revision);
	plan->was_written = listing_swap(&plan->listing, plan->repodata, plan->version, &cause);
	if (plan->was_written)
		return true;
	round->is_unfinished = round->was_overtaken = error_is(cause, ERR_CONFLICT);
	return round->was_overtaken || fail_with(error, &cause);
}

/* Whoever wrote the index may have died before its copies, so they are checked in any case. */
static bool swap_index(struct round *round, struct index_plan *plan, enum changes changes,
		       GError **error)
{
	if (!index_plan_is_used(plan))
		return true;
	g_auto(Swap) swap = apply(round, plan, changes);
	bool writes = needs_writing(plan);

	if (writes && !round->errand->dry_run && !write_index(&swap, error))
		return false;
	if (round->was_overtaken)
		return true;
	report(&swap);
	if (round->errand->dry_run ||
	    !(writes || (plan->version && (plan->fence || round_is_own(round)))))
		return true;
	return listing_refresh_copies(&plan->listing, error) &&
	       listing_update_run_exports(&plan->listing, follow_index, &swap, error);
}

static bool swap_subdirs(struct round *round, GError **error)
{
	g_autoptr(GPtrArray) plans = index_plans_make(round, error);

	if (!plans || round->is_unfinished)
		return plans != NULL;
	if (!tie_plan_add(round, plans, error))
		return false;
	struct index_plan *noarch = plans->pdata[0];
	bool leads =
		!round->errand->dry_run &&
		(noarch->has_arrival || g_hash_table_size(noarch->to_list) || !noarch->version);

	if (leads && !swap_index(round, noarch, LISTING, error))
		return false;
	for (guint i = 1; i < plans->len && !round->was_overtaken; i++)
		if (!swap_index(round, plans->pdata[i], LISTING | UNLISTING, error))
			return false;
	if (round->was_overtaken)
		return true;
	bool has_leavers = g_hash_table_size(noarch->to_unlist) > 0;

	/* A second swap needs the version that the first one made. */
	if (noarch->was_written) {
		round->is_unfinished = has_leavers;
		return true;
	}
	return (leads && !has_leavers) || swap_index(round, noarch, LISTING | UNLISTING, error);
}

/* The wheels are looked at first, as a set that has lost one is not listed for conda either. */
bool index_swap_all(struct round *round, GError **error)
{
	g_autoptr(SimplePlan) simple = simple_plan_make(round, error);

	return simple && (round->is_unfinished || swap_subdirs(round, error)) &&
	       (round->is_unfinished || simple_plan_carry_out(simple, error));
}
