#include "channel/retention.h"

#include "base/str.h"
#include "channel/catalog.h"
#include "channel/delivery.h"

/* A set that has been "publishing" for this long has no publisher any more. */
#define ABANDONED_AFTER_S (24 * 3600)

/* Counts sets of one series. A narrowed one counts only for the variants that it has. */
typedef struct tally {
	int all, unnarrowed;
	GHashTable *narrowed; /* from a variant to a count */
} Tally;

static struct tally tally_new(void)
{
	return (struct tally){ .narrowed = g_hash_table_new(g_str_hash, g_str_equal) };
}

static void tally_clear(struct tally *tally)
{
	g_hash_table_unref(tally->narrowed);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tally, tally_clear)

static int narrowed_count(const struct tally *tally, const char *variant)
{
	return GPOINTER_TO_INT(g_hash_table_lookup(tally->narrowed, variant));
}

static void tally_add(struct tally *tally, const struct set *set)
{
	tally->all++;
	tally->unnarrowed += !set->is_narrowed;
	for (guint i = 0; set->is_narrowed && i < set->variants->len; i++)
		g_hash_table_insert(
			tally->narrowed, set->variants->pdata[i],
			GINT_TO_POINTER(narrowed_count(tally, set->variants->pdata[i]) + 1));
}

/* How many of the counted sets take this one's place, in the variant that has the fewest. */
static int successors(const struct tally *tally, const struct set *set)
{
	int fewest = set->variants->len ? G_MAXINT : 0;

	for (guint i = 0; i < set->variants->len; i++)
		fewest = MIN(fewest, narrowed_count(tally, set->variants->pdata[i]));
	return tally->unnarrowed + fewest;
}

struct selection {
	const struct channel *channel;
	const struct prune_options *options;
	GHashTable *leaving; /* a set of entries */
	GHashTable *listed;  /* from a set's id to how many labels have it */
	struct catalog *catalog;
	GPtrArray *reasons;
};

static void keep(const struct selection *selection, const struct ledger_entry *entry,
		 const char *reason)
{
	g_hash_table_remove(selection->leaving, entry);
	strings_addf(selection->reasons, "set %s (%s %s) stays, since %s", entry->set->id,
		     entry->set->series, set_version(entry->set), reason);
}

static bool is_listed(const struct ledger_entry *entry)
{
	return STATE_BIT(entry->state) & STATES_LISTED;
}

static int label_count(GHashTable *listed, const struct ledger_entry *entry)
{
	return GPOINTER_TO_INT(g_hash_table_lookup(listed, entry->set->id));
}

static GHashTable *count_labels(const struct ledger *ledger)
{
	GHashTable *listed = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < ledger->entries->len; i++) {
		const struct ledger_entry *entry = ledger->entries->pdata[i];

		g_hash_table_insert(listed, entry->set->id,
				    GINT_TO_POINTER(label_count(listed, entry) + is_listed(entry)));
	}
	return listed;
}

static bool is_in_scope(const struct ledger *ledger, const struct ledger_entry *entry,
			const struct prune_options *options)
{
	return entry->state != ENTRY_PRUNED && entry->set->series &&
	       !str_equal(entry->label, LABEL_MAIN) &&
	       ledger_entry_is_on(ledger, entry, options->label) &&
	       (!options->series || str_equal(entry->set->series, options->series)) &&
	       (!options->platform || str_equal(entry->set->platform, options->platform));
}

/* For each series and platform, an array of its entries, newest first. */
static GPtrArray *group_by_series(const struct ledger *ledger, const struct prune_options *options)
{
	GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GHashTable) by_name =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (guint i = ledger->entries->len; i-- > 0;) {
		struct ledger_entry *entry = ledger->entries->pdata[i];

		if (!is_in_scope(ledger, entry, options))
			continue;
		g_autofree char *name =
			g_strconcat(entry->set->platform ?: "", " ", entry->set->series, NULL);
		GPtrArray *group = g_hash_table_lookup(by_name, name);

		if (!group) {
			g_ptr_array_add(groups, group = g_ptr_array_new());
			g_hash_table_insert(by_name, g_steal_pointer(&name), group);
		}
		g_ptr_array_add(group, entry);
	}
	return groups;
}

static bool is_old_and_free(const struct selection *selection, const struct ledger_entry *entry)
{
	double now = (double)g_get_real_time() / G_USEC_PER_SEC;
	double older_than_s = selection->options->older_than_s;

	if (entry->state == ENTRY_PUBLISHING && now - (double)entry->changed_at < ABANDONED_AFTER_S)
		return false;
	return (older_than_s < 0 || now - (double)entry->published_at >= older_than_s) &&
	       label_count(selection->listed, entry) == is_listed(entry);
}

/* The newest complete set stays in any case. */
static void apply_limits(const struct selection *selection, const GPtrArray *series)
{
	g_auto(Tally) newer = tally_new();
	g_auto(Tally) complete = tally_new();
	int limit = selection->options->keep;

	for (guint i = 0; i < series->len; i++) {
		struct ledger_entry *entry = series->pdata[i];
		bool is_complete = entry->state == ENTRY_PUBLISHED && entry->set->complete;

		if (entry->state != ENTRY_PRUNING && newer.all >= limit &&
		    is_old_and_free(selection, entry) && !(is_complete && !complete.all)) {
			g_hash_table_add(selection->leaving, entry);
			if (successors(&newer, entry->set) < limit ||
			    (is_complete && !successors(&complete, entry->set)))
				keep(selection, entry,
				     "newer sets were narrowed by --variant, and lack some of its "
				     "variants");
		}
		if (entry->state == ENTRY_PUBLISHED)
			tally_add(&newer, entry->set);
		if (is_complete)
			tally_add(&complete, entry->set);
	}
}

static bool check_file(const struct delivery *delivery, struct set_package *package, GError **error)
{
	bool intact;

	return delivery->channel->method->is_intact(delivery, package, &intact, error) &&
	       (intact || fail(error, ERR_NOT_FOUND, "%s is missing or damaged", package->path));
}

static bool can_be_installed(const struct selection *selection, const struct ledger_entry *entry,
			     bool *can, GError **error)
{
	struct delivery delivery = { selection->channel, entry->label, entry->set };
	g_autoptr(GError) cause = NULL;

	*can = !catalog_is_broken(selection->catalog, entry) &&
	       delivery_each(&delivery, entry->set->packages, check_file, &cause);
	return !cause || error_is(cause, ERR_NOT_FOUND) || fail_with(error, &cause);
}

/* An incomplete set will do only where no complete one can be installed. */
static bool keep_last_installable(const struct selection *selection, const GPtrArray *series,
				  GError **error)
{
	g_auto(Tally) installable = tally_new();

	for (guint turn = 0; turn < 2 * series->len; turn++) {
		const struct ledger_entry *entry = series->pdata[turn % series->len];
		bool can;

		if (entry->state != ENTRY_PUBLISHED ||
		    entry->set->complete != (turn < series->len) ||
		    successors(&installable, entry->set))
			continue;
		if (!can_be_installed(selection, entry, &can, error))
			return false;
		if (can)
			tally_add(&installable, entry->set);
		if (can && g_hash_table_contains(selection->leaving, entry))
			keep(selection, entry, "no newer one can be installed in its place");
	}
	return true;
}

static bool keep_what_is_needed(struct selection *selection, const struct ledger *ledger,
				const GPtrArray *groups, GError **error)
{
	g_autoptr(Catalog) catalog = catalog_read(selection->channel, ledger, error);

	if (!catalog)
		return false;
	selection->catalog = catalog;
	for (guint i = 0; i < groups->len; i++)
		if (!keep_last_installable(selection, groups->pdata[i], error))
			return false;
	catalog_keep_needed(catalog, selection->options->label, selection->leaving,
			    selection->reasons);
	return true;
}

GPtrArray *retention_find_due(const struct channel *channel, const struct ledger *ledger,
			      const struct prune_options *options, GPtrArray *reasons,
			      GError **error)
{
	g_autoptr(GPtrArray) groups = group_by_series(ledger, options);
	g_autoptr(GHashTable) leaving = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) listed = count_labels(ledger);
	struct selection selection = { channel, options, leaving, listed, .reasons = reasons };

	for (guint i = 0; i < groups->len; i++)
		apply_limits(&selection, groups->pdata[i]);
	if (g_hash_table_size(leaving) && !keep_what_is_needed(&selection, ledger, groups, error))
		return NULL;
	GPtrArray *due = g_ptr_array_new();

	for (guint i = 0; i < ledger->entries->len; i++) {
		struct ledger_entry *entry = ledger->entries->pdata[i];

		if (g_hash_table_contains(leaving, entry) ||
		    (entry->state == ENTRY_PRUNING && is_in_scope(ledger, entry, options)))
			g_ptr_array_add(due, entry);
	}
	return due;
}
