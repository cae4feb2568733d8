#include "channel/index_plan.h"

#include "base/fs.h"
#include "base/str.h"
#include "channel/inventory.h"
#include "channel/ledger_query.h"
#include "conda/package.h"
#include "conda/platform.h"

static void plan_free(void *data)
{
	struct index_plan *plan = data;

	g_free((char *)plan->listing.subdir);
	repodata_free(plan->repodata);
	g_free(plan->version);
	g_hash_table_unref(plan->to_list);
	g_hash_table_unref(plan->to_unlist);
	g_free(plan);
}

struct index_plan *index_plan_find(const GPtrArray *plans, const char *path)
{
	for (guint i = 0; i < plans->len; i++) {
		struct index_plan *plan = plans->pdata[i];

		if (str_equal(path, plan->listing.subdir) ||
		    path_within(path, plan->listing.subdir))
			return plan;
	}
	return NULL;
}

static struct index_plan *add_plan(GPtrArray *plans, const struct round *round, const char *subdir)
{
	struct index_plan *plan = g_new(struct index_plan, 1);

	*plan = (struct index_plan){
		.listing = { round->channel, round->label, g_strdup(subdir) },
		.to_list = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						 (GDestroyNotify)package_record_unref),
		.to_unlist = string_set_new(),
	};
	g_ptr_array_add(plans, plan);
	return plan;
}

static void note_change(struct index_plan *plan, const struct ledger_entry *entry)
{
	plan->fence = MAX(plan->fence, MAX(entry->revision, 1));
	plan->has_arrival |= entry->state == ENTRY_PUBLISHING;
}

/* Any set may rely on a tie, so each change touches noarch. */
static void note_open_entries(const GPtrArray *plans, const struct round *round)
{
	for (guint i = 0; i < round->open->len; i++) {
		const struct ledger_entry *entry = round->open->pdata[i];

		if (!(STATE_BIT(entry->state) & STATES_UNSETTLED))
			continue;
		note_change(plans->pdata[0], entry);
		for (guint j = 0; j < entry->set->packages->len; j++) {
			const struct set_package *package = entry->set->packages->pdata[j];

			if (!package->is_wheel)
				note_change(index_plan_find(plans, package->path), entry);
		}
	}
}

static GPtrArray *plans_new(const struct round *round)
{
	GPtrArray *plans = g_ptr_array_new_with_free_func(plan_free);
	g_autoptr(GPtrArray) subdirs = ledger_subdirs(round->ledger, round->label);
	const GPtrArray *reports = round->errand->reports;

	for (guint i = 0; i < subdirs->len; i++)
		add_plan(plans, round, subdirs->pdata[i]);
	for (guint i = 0; reports && i < reports->len; i++) {
		struct index_report *report = reports->pdata[i];

		if (str_equal(report->label, round->label) && platform_is_known(report->subdir))
			(index_plan_find(plans, report->subdir)
				 ?: add_plan(plans, round, report->subdir))
				->report = report;
	}
	note_open_entries(plans, round);
	return plans;
}

/* An index that has lost everything is made afresh, or other tools' packages would be lost. */
static bool find_files(struct round *round, struct index_plan *plan, GError **error)
{
	plan->files = shelf_files(round->errand->shelf, &plan->listing);
	if (plan->files)
		return true;
	g_autoptr(GPtrArray) files = inventory_of_subdir(&plan->listing, error);

	if (files)
		shelf_set_files(round->errand->shelf, &plan->listing, files);
	round->is_unfinished = true;
	return files != NULL;
}

/* Only `index` replaces a damaged index, since someone may want to save what is left of it. */
static bool pass_over_damage(const struct round *round, struct index_plan *plan, GError **cause,
			     GError **error)
{
	if (!error_is(*cause, ERR_FAILED) || (plan->fence && !plan->report))
		return fail_with(error, cause);
	g_autofree char *fault = g_strndup((*cause)->message, strcspn((*cause)->message, "\n"));

	errand_warn(round->errand, "%s; %s", fault,
		    plan->report ? "it is rebuilt from nothing" : "`pkgtool index` rebuilds it");
	plan->is_damaged = true;
	plan->repodata = listing_parse(&plan->listing, NULL, REPODATA_FILE, error);
	return plan->repodata != NULL;
}

static bool read_index(struct round *round, struct index_plan *plan, GError **error)
{
	g_autoptr(GBytes) text = NULL;
	g_autoptr(GError) cause = NULL;

	if (!listing_read_text(&plan->listing, &text, &plan->version, error))
		return false;
	plan->repodata = listing_parse(&plan->listing, text, REPODATA_FILE, &cause);
	if (!plan->repodata && !pass_over_damage(round, plan, &cause, error))
		return false;
	if (!round->channel->store->ops->lock)
		round->newest_revision =
			MAX(round->newest_revision, repodata_revision(plan->repodata));
	plan->is_blank = text && !plan->is_damaged && repodata_is_blank(plan->repodata);
	return (text && !plan->is_blank && !plan->report) || find_files(round, plan, error);
}

bool index_plan_is_used(const struct index_plan *plan)
{
	return !plan->is_damaged || plan->report;
}

/* The channel may have lost a tie's file, and now have got other bytes in its place. */
static bool is_stale_tie(const struct round *round, const struct index_plan *plan,
			 const struct set_package *package)
{
	const struct set *own = round_is_own(round) ? round->errand->set : NULL;
	const struct set_package *tie =
		own && package->is_tie ? set_find(own, package->path) : NULL;
	g_autoptr(PackageRecord) record =
		tie ? repodata_get(plan->repodata, set_package_file_name(tie)) : NULL;

	return record && !str_equal(record->sha256, tie->record->sha256);
}

/* Other bytes under one of our names are someone else's. Ties are decided later. */
static void plan_unwanted(struct round *round, struct index_plan *plan,
			  const struct set_package *package)
{
	const char *file = set_package_file_name(package);
	g_autoptr(PackageRecord) record = repodata_get(plan->repodata, file);

	if (record && set_package_matches(package, record))
		g_hash_table_add(plan->to_unlist, g_strdup(file));
	else if (record)
		g_hash_table_add(round->spared, g_strdup(package->path));
}

/* Adds to `wanted` the files whose records are needed. */
static void plan_held_files(struct round *round, struct index_plan *plan, GPtrArray *wanted)
{
	for (guint i = 0; i < round->holdings->all->len; i++) {
		const struct holding *holding = round->holdings->all->pdata[i];
		const char *file = path_within(holding->package->path, plan->listing.subdir);

		if (!file)
			continue;
		if (!(holding->states & STATES_SHOWN)) {
			if (!holding->package->is_tie && !holding_was_there_first(holding))
				plan_unwanted(round, plan, holding->package);
		} else if (!repodata_has(plan->repodata, file) ||
			   repodata_is_misplaced(plan->repodata, file) ||
			   is_stale_tie(round, plan, holding->package)) {
			strings_add(wanted, file);
		}
	}
}

/* A file may have been published since the subdir's files were listed. */
static bool plan_lost_files(struct index_plan *plan, GError **error)
{
	g_autoptr(GPtrArray) listed = repodata_files(plan->repodata);

	for (guint i = 0; i < listed->len; i++) {
		const char *file = listed->pdata[i];
		g_autofree char *key = listing_key(&plan->listing, file);
		bool is_there = sorted_strings_contain(plan->files, file);

		if (!is_there && !strchr(file, '/') && package_has_extension(file) &&
		    !store_has(plan->listing.channel->store, key, &is_there, error))
			return false;
		if (!is_there)
			g_hash_table_add(plan->to_unlist, g_strdup(file));
	}
	return true;
}

void index_plan_record(const struct round *round, struct index_plan *plan, const char *file,
		       const struct package_record *read)
{
	g_autoptr(PackageRecord) old = repodata_get(plan->repodata, file);
	bool same_bytes = package_records_same_bytes(old, read);
	g_autoptr(PackageRecord) record =
		same_bytes ? package_record_with_rest_of(read, old) : package_record_ref(read);

	if (!same_bytes && old && old->sha256 && plan->report)
		errand_warn(round->errand,
			    "%s/%s has other bytes than were listed, which breaks lock files",
			    plan->listing.subdir, file);
	g_hash_table_remove(plan->to_unlist, file);
	if (!package_records_equal(old, record) || repodata_is_misplaced(plan->repodata, file))
		g_hash_table_insert(plan->to_list, g_strdup(file), g_steal_pointer(&record));
}

/* `record` is what the file itself says. Only `index` accepts other bytes than a set's. */
static bool is_to_be_listed(const struct round *round, const struct index_plan *plan,
			    const char *file, const struct package_record *record)
{
	const struct holding *holding = holdings_find(round->holdings, plan->listing.subdir, file);
	bool is_ours = holding && set_package_matches(holding->package, record);

	if (holding && (holding->states & STATES_SHOWN))
		return is_ours || plan->report;
	if (is_ours && !holding->package->is_tie)
		errand_warn(
			round->errand,
			"%s is not listed, since set %s was pruned; publishing it lists it again",
			holding->package->path, holding_newest(holding)->set->id);
	return !is_ours;
}

static bool plan_subdir(struct round *round, struct index_plan *plan, GError **error)
{
	struct shelf *shelf = round->errand->shelf;
	g_autoptr(GPtrArray) wanted = strings_new();
	g_autoptr(GPtrArray) barred = repodata_removed(plan->repodata);

	plan_held_files(round, plan, wanted);
	for (guint i = 0; plan->files && i < plan->files->len; i++)
		if (!inventory_is_held_back(round->holdings, plan->listing.subdir,
					    plan->files->pdata[i]))
			strings_add(wanted, plan->files->pdata[i]);
	strings_sort_unique(wanted);
	if ((plan->files && !plan_lost_files(plan, error)) ||
	    !shelf_read(shelf, &plan->listing, wanted, plan->report != NULL, error))
		return false;
	for (guint i = 0; i < wanted->len; i++) {
		const char *file = wanted->pdata[i];
		const struct package_record *record = shelf_record(shelf, &plan->listing, file);

		if (record && !strings_contain(barred, file) &&
		    is_to_be_listed(round, plan, file, record))
			index_plan_record(round, plan, file, record);
	}
	return true;
}

bool index_plan_will_list(const struct index_plan *plan, const char *file)
{
	return g_hash_table_contains(plan->to_list, file) ||
	       (repodata_has(plan->repodata, file) &&
		!g_hash_table_contains(plan->to_unlist, file));
}

/* The first of a set's packages that will not be listed, or NULL. */
static const struct set_package *find_lacking(const struct round *round, const GPtrArray *plans,
					      const struct set *set)
{
	for (guint i = 0; i < set->packages->len; i++) {
		const struct set_package *package = set->packages->pdata[i];
		const struct index_plan *plan = index_plan_find(plans, package->path);

		if (package->is_wheel
			    ? g_hash_table_contains(round->unlistable, package->path)
			    : index_plan_is_used(plan) &&
				      !index_plan_will_list(plan, set_package_file_name(package)))
			return package;
	}
	return NULL;
}

static void hold_back(struct round *round, const GPtrArray *plans, const struct set *set)
{
	for (guint i = 0; i < set->packages->len; i++) {
		const struct set_package *package = set->packages->pdata[i];
		struct index_plan *plan = index_plan_find(plans, package->path);

		if (package->is_tie ||
		    holdings_hold(round->holdings, STATE_BIT(ENTRY_PUBLISHED), package->path))
			continue;
		if (package->is_wheel) {
			g_hash_table_add(round->unlistable, g_strdup(package->path));
		} else {
			g_hash_table_remove(plan->to_list, set_package_file_name(package));
			plan_unwanted(round, plan, package);
		}
	}
}

/*
 * A new set that has lost a file since it went up is not listed at all. What is left of a published
 * one stays, since only a person can say whether a release should vanish.
 */
static void plan_whole_sets(struct round *round, const GPtrArray *plans)
{
	for (guint i = 0; i < round->ledger->entries->len; i++) {
		struct ledger_entry *entry = round->ledger->entries->pdata[i];
		bool is_wanted = ledger_entry_is_shown(entry) &&
				 ledger_entry_is_on(round->ledger, entry, round->label);
		const struct set_package *lacking =
			is_wanted ? find_lacking(round, plans, entry->set) : NULL;

		/* No client reads a channel that lacks this index. */
		((struct index_plan *)plans->pdata[0])->must_exist |= is_wanted;
		if (!lacking)
			continue;
		errand_warn(
			round->errand,
			"set %s on %s is not whole without %s; publish it again, or withdraw it",
			entry->set->id, round->label, lacking->path);
		if (entry->state == ENTRY_PUBLISHING && g_ptr_array_remove(round->open, entry))
			hold_back(round, plans, entry->set);
	}
}

GPtrArray *index_plans_make(struct round *round, GError **error)
{
	g_autoptr(GPtrArray) plans = plans_new(round);

	for (guint i = 0; i < plans->len; i++)
		if (!read_index(round, plans->pdata[i], error))
			return NULL;
	if (round->newest_revision > round->ledger->revision && !round->errand->dry_run)
		round->is_unfinished = true;
	if (round->is_unfinished)
		return g_steal_pointer(&plans);
	for (guint i = 0; i < plans->len; i++)
		if (index_plan_is_used(plans->pdata[i]) &&
		    !plan_subdir(round, plans->pdata[i], error))
			return NULL;
	plan_whole_sets(round, plans);
	return g_steal_pointer(&plans);
}
