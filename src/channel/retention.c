#include "channel/retention.h"

#include "base/str.h"
#include "channel/delivery.h"
#include "channel/dependents.h"
#include "channel/succession.h"

/* A set that has been "publishing" for this long has no publisher any more. */
#define ABANDONED_AFTER_S (24 * 3600)

struct selection {
	const struct channel *channel;
	const struct prune_options *options;
	GHashTable *leaving; /* a set of entries */
	GHashTable *expired; /* from an entry to how many of its platforms are past the limits */
	GHashTable *listed;  /* from a set's id to how many labels have it */
	GHashTable *given;   /* see succession_count_given */
	struct catalog *catalog;
	GPtrArray *reasons;
};

static void keep(const struct selection *selection, const struct ledger_entry *entry,
		 const char *reason)
{
	g_hash_table_remove(selection->leaving, entry);
	g_autofree char *line =
		g_strdup_printf("set %s (%s %s) stays, since %s", entry->set->id,
				entry->set->series, set_version(entry->set), reason);

	/* Each of its platforms may give the same reason. */
	if (entry->set->platforms->len == 1 || !strings_contain(selection->reasons, line))
		strings_add(selection->reasons, line);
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

static bool is_in_series(const struct ledger *ledger, const struct ledger_entry *entry,
			 const struct prune_options *options)
{
	return entry->state != ENTRY_PRUNED && entry->set->series &&
	       !str_equal(entry->label, LABEL_MAIN) &&
	       ledger_entry_is_on(ledger, entry, options->label) &&
	       (!options->series || str_equal(entry->set->series, options->series));
}

static bool has_platform_to_prune(const struct set *set, const struct prune_options *options)
{
	return !options->platforms || set_has_any_platform(set, options->platforms);
}

static GPtrArray *group_for(GPtrArray *groups, GHashTable *by_name, const char *series,
			    const char *platform)
{
	g_autofree char *name = g_strconcat(platform, " ", series, NULL);
	GPtrArray *group = g_hash_table_lookup(by_name, name);

	if (!group) {
		g_ptr_array_add(groups, group = g_ptr_array_new());
		g_hash_table_insert(by_name, g_steal_pointer(&name), group);
	}
	return group;
}

/* For each series and platform, an array of its entries, newest first. A set of several platforms
 * is in several, and goes only if none of them keeps it. */
static GPtrArray *group_by_series(const struct ledger *ledger, const struct prune_options *options)
{
	GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GHashTable) by_name =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (guint i = ledger->entries->len; i-- > 0;) {
		struct ledger_entry *entry = ledger->entries->pdata[i];
		const struct set *set = entry->set;

		for (guint j = 0; is_in_series(ledger, entry, options) && j < set->platforms->len;
		     j++)
			g_ptr_array_add(
				group_for(groups, by_name, set->series, set->platforms->pdata[j]),
				entry);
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

static void expire(const struct selection *selection, struct ledger_entry *entry)
{
	guint count = GPOINTER_TO_UINT(g_hash_table_lookup(selection->expired, entry)) + 1;

	g_hash_table_insert(selection->expired, entry, GUINT_TO_POINTER(count));
	if (count == entry->set->platforms->len)
		g_hash_table_add(selection->leaving, entry);
}

static void explain_partly_expired(const struct selection *selection, const struct ledger *ledger)
{
	for (guint i = 0; i < ledger->entries->len; i++) {
		const struct ledger_entry *entry = ledger->entries->pdata[i];

		if (g_hash_table_contains(selection->expired, entry) &&
		    !g_hash_table_contains(selection->leaving, entry))
			keep(selection, entry, "newer sets lack one of its platforms");
	}
}

/* The newest complete set stays in any case. Withdrawing lets go of a variant that has ended. */
static void apply_limits(const struct selection *selection, const GPtrArray *series)
{
	g_autoptr(Succession) newer = succession_new(selection->given);
	g_autoptr(Succession) complete = succession_new(selection->given);
	int limit = selection->options->keep, published = 0;
	bool has_complete = false;

	for (guint i = 0; i < series->len; i++) {
		struct ledger_entry *entry = series->pdata[i];
		bool is_published = entry->state == ENTRY_PUBLISHED;
		bool is_complete = is_published && entry->set->complete;

		if (entry->state != ENTRY_PRUNING && published >= limit &&
		    is_old_and_free(selection, entry) && (has_complete || !is_complete) &&
		    has_platform_to_prune(entry->set, selection->options)) {
			if ((is_published && succession_count(newer, entry->set) < limit) ||
			    (is_complete && !succession_count(complete, entry->set)))
				keep(selection, entry,
				     "newer sets were narrowed by --variant, and lack some of its "
				     "variants");
			else
				expire(selection, entry);
		}
		published += is_published;
		has_complete |= is_complete;
		if (is_published)
			succession_add(newer, entry->set);
		if (is_complete)
			succession_add(complete, entry->set);
	}
}

static bool check_file(const struct delivery *delivery, struct set_package *package, GError **error)
{
	bool intact;

	return delivery->channel->method->is_intact(delivery, package, &intact, error) &&
	       (intact || fail(error, ERR_NOT_FOUND, "%s is missing or damaged", package->path));
}

static bool check_files(const struct selection *selection, const struct ledger_entry *entry,
			bool *intact, GError **error)
{
	struct delivery delivery = { selection->channel, entry->label, entry->set };
	g_autoptr(GError) cause = NULL;

	*intact = delivery_each(&delivery, entry->set->packages, check_file, &cause);
	return *intact || error_is(cause, ERR_NOT_FOUND) || fail_with(error, &cause);
}

/* The kinds of set that can be installed. Each will do only where no earlier kind does. */
static const struct kind {
	enum standing standing;
	bool complete;
} installable_kinds[] = {
	{ STANDING_SOUND, true },
	{ STANDING_DOUBTFUL, true },
	{ STANDING_SOUND, false },
	{ STANDING_DOUBTFUL, false },
};

static bool keep_last_of_kind(const struct selection *selection, const GPtrArray *series,
			      const struct kind *kind, struct succession *installable,
			      GError **error)
{
	for (guint i = 0; i < series->len; i++) {
		const struct ledger_entry *entry = series->pdata[i];
		bool intact;

		if (entry->state != ENTRY_PUBLISHED || entry->set->complete != kind->complete ||
		    succession_count(installable, entry->set) ||
		    dependents_judge_set(selection->catalog, entry) != kind->standing)
			continue;
		if (!check_files(selection, entry, &intact, error))
			return false;
		if (intact)
			succession_add(installable, entry->set);
		if (intact && g_hash_table_contains(selection->leaving, entry))
			keep(selection, entry, "no newer one can be installed in its place");
	}
	return true;
}

static bool keep_last_installable(const struct selection *selection, const GPtrArray *series,
				  GError **error)
{
	g_autoptr(Succession) installable = succession_new(selection->given);

	for (size_t i = 0; i < G_N_ELEMENTS(installable_kinds); i++)
		if (!keep_last_of_kind(selection, series, &installable_kinds[i], installable,
				       error))
			return false;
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
	dependents_keep_needed(catalog, selection->options->label, selection->leaving,
			       selection->reasons);
	return true;
}

GPtrArray *retention_find_due(const struct channel *channel, const struct ledger *ledger,
			      const struct prune_options *options, GPtrArray *reasons,
			      GError **error)
{
	g_autoptr(GPtrArray) groups = group_by_series(ledger, options);
	g_autoptr(GHashTable) leaving = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) expired = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) listed = count_labels(ledger);
	g_autoptr(GHashTable) given = succession_count_given(ledger);
	struct selection selection = { channel, options, leaving,           expired,
				       listed,  given,   .reasons = reasons };

	for (guint i = 0; i < groups->len; i++)
		apply_limits(&selection, groups->pdata[i]);
	explain_partly_expired(&selection, ledger);
	if (g_hash_table_size(leaving) && !keep_what_is_needed(&selection, ledger, groups, error))
		return NULL;
	GPtrArray *due = g_ptr_array_new();

	for (guint i = 0; i < ledger->entries->len; i++) {
		struct ledger_entry *entry = ledger->entries->pdata[i];

		if (g_hash_table_contains(leaving, entry) ||
		    (entry->state == ENTRY_PRUNING && is_in_series(ledger, entry, options) &&
		     has_platform_to_prune(entry->set, options)))
			g_ptr_array_add(due, entry);
	}
	return due;
}
