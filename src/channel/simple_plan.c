#include "channel/simple_plan.h"

#include "base/str.h"
#include "channel/simple_page.h"
#include "channel/stored_wheels.h"
#include "conda/wheel.h"

struct simple_plan {
	struct round *round;
	struct listing listing;      /* of the folder of wheels */
	struct index_report *report; /* if the errand has every file looked at */
	const GPtrArray *files;      /* those that lie in the folder, with a report; else NULL */
	GPtrArray *held;             /* of struct holding: the ledger's wheels on the label */
	GPtrArray *pages;            /* of struct simple_page: all copies of the projects' pages */
};

void simple_plan_free(struct simple_plan *plan)
{
	g_ptr_array_unref(plan->held);
	g_ptr_array_unref(plan->pages);
	g_free(plan);
}

static struct index_report *find_report(const struct round *round)
{
	const GPtrArray *reports = round->errand->reports;

	for (guint i = 0; reports && i < reports->len; i++) {
		struct index_report *report = reports->pdata[i];

		if (str_equal(report->label, round->label) &&
		    str_equal(report->subdir, WHEEL_SUBDIR))
			return report;
	}
	return NULL;
}

static struct simple_plan *plan_new(struct round *round)
{
	struct simple_plan plan = { round,
				    { round->channel, round->label, WHEEL_SUBDIR },
				    find_report(round),
				    .held = g_ptr_array_new(),
				    .pages = simple_pages_new() };

	plan.files = plan.report ? shelf_files(round->errand->shelf, &plan.listing) : NULL;
	for (guint i = 0; i < round->holdings->all->len; i++)
		if (((const struct holding *)round->holdings->all->pdata[i])->package->is_wheel)
			g_ptr_array_add(plan.held, round->holdings->all->pdata[i]);
	return g_memdup2(&plan, sizeof plan);
}

static bool read_pages(struct simple_plan *plan, const char *project, GError **error)
{
	struct round *round = plan->round;
	g_autoptr(GPtrArray) keys = simple_page_keys(round->channel, round->label, project);

	for (guint i = 0; i < keys->len; i++) {
		struct simple_page *page =
			simple_page_read(round->channel, keys->pdata[i], project, error);

		if (!page)
			return false;
		g_ptr_array_add(plan->pages, page);
		if (!round->channel->store->ops->lock)
			round->newest_revision = MAX(round->newest_revision, page->revision);
	}
	return true;
}

static bool is_on_page(const struct simple_page *page, const struct holding *holding)
{
	return str_equal(page->project, holding->package->record->name);
}

static bool is_linked_everywhere(const struct simple_plan *plan, const struct holding *holding)
{
	for (guint i = 0; i < plan->pages->len; i++)
		if (is_on_page(plan->pages->pdata[i], holding) &&
		    !simple_page_find_wheel(plan->pages->pdata[i], holding->package))
			return false;
	return true;
}

/* A link is made only to files that have been seen. Only `index` looks at those that are linked. */
static bool find_lost_wheels(const struct simple_plan *plan, GError **error)
{
	struct round *round = plan->round;

	for (guint i = 0; i < plan->held->len; i++) {
		const struct holding *holding = plan->held->pdata[i];
		bool is_there;

		if (!holding_is_in_place(holding) ||
		    (!plan->report && is_linked_everywhere(plan, holding)))
			continue;
		if (!stored_wheel_complete(&plan->listing, holding->package, round->errand->dry_run,
					   &is_there, error))
			return false;
		if (!is_there)
			g_hash_table_add(round->unlistable, g_strdup(holding->package->path));
	}
	return true;
}

struct simple_plan *simple_plan_make(struct round *round, GError **error)
{
	g_autoptr(SimplePlan) plan = plan_new(round);
	g_autoptr(GPtrArray) projects =
		stored_wheels_projects(&plan->listing, round->holdings, plan->files, error);

	if (!projects)
		return NULL;
	for (guint i = 0; i < projects->len; i++)
		if (!read_pages(plan, projects->pdata[i], error))
			return NULL;
	if (round->newest_revision > round->ledger->revision && !round->errand->dry_run)
		round->is_unfinished = true;
	return round->is_unfinished || find_lost_wheels(plan, error) ? g_steal_pointer(&plan)
								     : NULL;
}

/* The changes to one page. The lists hold file names. */
typedef struct edit {
	const struct simple_plan *plan;
	struct simple_page *page;
	GPtrArray *added, *updated, *removed;
	guint repairs; /* those that no decision accounts for */
} Edit;

static void edit_clear(struct edit *edit)
{
	g_ptr_array_unref(edit->added);
	g_ptr_array_unref(edit->updated);
	g_ptr_array_unref(edit->removed);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Edit, edit_clear)

static guint count_changes(const struct edit *edit)
{
	return edit->added->len + edit->updated->len + edit->removed->len;
}

static void list(struct edit *edit, const struct set_package *wheel, const char *yanked_for)
{
	const char *file = set_package_file_name(wheel);
	GPtrArray *kind = simple_page_find(edit->page, file) ? edit->updated : edit->added;

	if (simple_page_list(edit->page, wheel, yanked_for))
		strings_add(kind, file);
}

static void unlist(struct edit *edit, const char *file)
{
	strings_add(edit->removed, file);
	simple_page_unlist(edit->page, file);
}

/*
 * A kept wheel that is linked stays so, if only as yanked, so that an `--undo` under way breaks no
 * lock file. Its file is there, since a prune unlists before it deletes.
 */
static void edit_held(struct edit *edit, const struct holding *holding)
{
	struct round *round = edit->plan->round;
	const struct set_package *wheel = holding->package;
	const char *file = set_package_file_name(wheel);
	bool is_linked = simple_page_find_wheel(edit->page, wheel) != NULL;

	if (holding_was_there_first(holding))
		return;
	if (!g_hash_table_contains(round->unlistable, wheel->path) &&
	    (holding_is_in_place(holding) || (is_linked && (holding->states & STATES_KEPT))))
		list(edit, wheel, holding_yank_reason(holding));
	else if (is_linked)
		unlist(edit, file);
	else if (simple_page_find(edit->page, file))
		g_hash_table_add(round->spared, g_strdup(wheel->path));
}

/* A wheel that another tool put in the folder. A link that it made itself stays as it is. */
static bool edit_foreign(struct edit *edit, const char *file, GError **error)
{
	const struct simple_plan *plan = edit->plan;
	const struct errand *errand = plan->round->errand;
	g_autofree char *path = g_strconcat(WHEEL_SUBDIR "/", file, NULL);
	struct set_package wheel = {
		(struct package_record *)shelf_record(errand->shelf, &plan->listing, file), path
	};
	bool is_there;

	if (!wheel.record || !str_equal(wheel.record->name, edit->page->project) ||
	    simple_page_find_wheel(edit->page, &wheel))
		return true;
	if (!stored_wheel_complete(&plan->listing, &wheel, errand->dry_run, &is_there, error))
		return false;
	if (is_there)
		list(edit, &wheel, NULL);
	return true;
}

/* A file may have come since the folder's files were listed. */
static bool unlist_lost_foreign(struct edit *edit, GError **error)
{
	const struct simple_plan *plan = edit->plan;

	for (guint i = edit->page->links->len; i > 0; i = MIN(i - 1, edit->page->links->len)) {
		const struct simple_link *link = edit->page->links->pdata[i - 1];
		g_autofree char *file = g_strdup(link->file);
		g_autofree char *key = listing_key(&plan->listing, file);
		bool is_there = !link->is_local || sorted_strings_contain(plan->files, file) ||
				holdings_find(plan->round->holdings, WHEEL_SUBDIR, file);

		if (!is_there && !store_has(plan->listing.channel->store, key, &is_there, error))
			return false;
		if (!is_there)
			unlist(edit, file);
	}
	return true;
}

static bool edit_page(struct edit *edit, GError **error)
{
	const struct simple_plan *plan = edit->plan;

	for (guint i = 0; i < plan->held->len; i++) {
		const struct holding *holding = plan->held->pdata[i];
		guint before = count_changes(edit);

		if (is_on_page(edit->page, holding))
			edit_held(edit, holding);
		if (!(holding->states & STATES_UNSETTLED) && !holding_newest(holding)->is_changed)
			edit->repairs += count_changes(edit) - before;
	}
	for (guint i = 0; plan->files && i < plan->files->len; i++)
		if (!holdings_find(plan->round->holdings, WHEEL_SUBDIR, plan->files->pdata[i]) &&
		    !edit_foreign(edit, plan->files->pdata[i], error))
			return false;
	return !plan->files || unlist_lost_foreign(edit, error);
}

/* The newest revision among the unsettled entries that have a wheel of the project, or 0. */
static int64_t find_fence(const struct round *round, const char *project)
{
	int64_t fence = 0;

	for (guint i = 0; i < round->open->len; i++) {
		const struct ledger_entry *entry = round->open->pdata[i];

		if (!(STATE_BIT(entry->state) & STATES_UNSETTLED))
			continue;
		for (guint j = 0; j < entry->set->packages->len; j++) {
			const struct set_package *package = entry->set->packages->pdata[j];

			if (package->is_wheel && str_equal(package->record->name, project))
				fence = MAX(fence, entry->revision);
		}
	}
	return fence;
}

static bool swap_page(const struct edit *edit, GError **error)
{
	struct round *round = edit->plan->round;
	struct simple_page *page = edit->page;
	bool has_lock = round->channel->store->ops->lock != NULL;
	g_autoptr(GError) cause = NULL;

	if (round->errand->dry_run ||
	    (!count_changes(edit) &&
	     (has_lock || page->revision >= find_fence(round, page->project))))
		return true;
	page->revision = has_lock ? 0 : round->ledger->revision;
	if (simple_page_swap(round->channel, page, &cause))
		return true;
	round->is_unfinished = round->was_overtaken = error_is(cause, ERR_CONFLICT);
	return round->was_overtaken || fail_with(error, &cause);
}

/* A bucket's second copy of a page is not counted again. */
static void report(const struct edit *edit)
{
	struct index_report *report = edit->plan->report;

	if (!report && edit->repairs)
		report_warning("%s/%s was out of line, and is repaired",
			       edit->plan->round->channel->backend->location, edit->page->key);
	if (!report || g_str_has_suffix(edit->page->key, "/"))
		return;
	strings_add_all(report->added, strings_vector(edit->added));
	strings_add_all(report->updated, strings_vector(edit->updated));
	strings_add_all(report->removed, strings_vector(edit->removed));
}

bool simple_plan_carry_out(struct simple_plan *plan, GError **error)
{
	struct round *round = plan->round;
	g_autoptr(GPtrArray) with_page = strings_new();
	g_autoptr(GHashTable) linked = string_set_new();

	for (guint i = 0; i < plan->pages->len; i++) {
		struct simple_page *page = plan->pages->pdata[i];
		g_auto(Edit) edit = { plan, page, strings_new(), strings_new(), strings_new() };

		if (!edit_page(&edit, error) || !swap_page(&edit, error))
			return false;
		if (round->was_overtaken)
			return true;
		report(&edit);
		if (page->links->len)
			strings_add_unique(with_page, page->project);
		for (guint j = 0; j < page->links->len; j++)
			g_hash_table_add(
				linked,
				g_strdup(((struct simple_link *)page->links->pdata[j])->file));
	}
	if (plan->report)
		plan->report->packages = g_hash_table_size(linked);
	return round->errand->dry_run ||
	       simple_root_add(round->channel, round->label, with_page, error);
}
