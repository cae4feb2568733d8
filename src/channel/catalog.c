#include "channel/catalog.h"

#include "base/str.h"
#include "channel/ledger_query.h"
#include "channel/listing.h"
#include "conda/condition.h"
#include "conda/match_spec.h"
#include "conda/record_v3.h"
#include "conda/tie.h"

/* One file on one label. */
struct item {
	const char *label, *subdir;
	char *file;
	struct package_record *record; /* the index's, else the ledger's */
	const struct holding *holding; /* NULL for another tool's package */
	bool is_listed;
	GPtrArray *depends, *constrains,
		*extras; /* of struct match_spec, once they are asked for */
};

struct catalog {
	GPtrArray *labels, *subdirs; /* string lists */
	GHashTable *holdings;        /* by label */
	GPtrArray *items;
	GHashTable *by_holding;
	/* From "NAME" and from "NAME ==VERSION" to an array of items, each label's oldest first. */
	GHashTable *by_name;
};

static void item_free(void *data)
{
	struct item *item = data;

	g_free(item->file);
	package_record_unref(item->record);
	g_clear_pointer(&item->depends, g_ptr_array_unref);
	g_clear_pointer(&item->constrains, g_ptr_array_unref);
	g_clear_pointer(&item->extras, g_ptr_array_unref);
	g_free(item);
}

void catalog_free(struct catalog *catalog)
{
	if (!catalog)
		return;
	g_hash_table_unref(catalog->by_name);
	g_hash_table_unref(catalog->by_holding);
	g_ptr_array_unref(catalog->items);
	g_hash_table_unref(catalog->holdings);
	g_ptr_array_unref(catalog->subdirs);
	g_ptr_array_unref(catalog->labels);
	g_free(catalog);
}

static void file_under(struct catalog *catalog, char *key, struct item *item)
{
	GPtrArray *items = g_hash_table_lookup(catalog->by_name, key);

	if (items)
		g_free(key);
	else
		g_hash_table_insert(catalog->by_name, key, items = g_ptr_array_new());
	g_ptr_array_add(items, item);
}

/* Takes the item's record. */
static void add_item(struct catalog *catalog, struct item from)
{
	struct item *item = g_memdup2(&from, sizeof from);
	const struct package_record *record = item->record;

	item->file = g_strdup(from.file);
	g_ptr_array_add(catalog->items, item);
	if (item->holding)
		g_hash_table_insert(catalog->by_holding, (void *)item->holding, item);
	if (!package_record_is_named(record))
		return;
	file_under(catalog, g_strdup(record->name), item);
	file_under(catalog, g_strconcat(record->name, " ==", record->version, NULL), item);
}

static bool read_subdir(struct catalog *catalog, const struct listing *listing,
			const struct holdings *holdings, GError **error)
{
	g_autoptr(Repodata) repodata = listing_read(listing, error);
	g_autoptr(GPtrArray) files = repodata ? repodata_files(repodata) : NULL;

	for (guint i = 0; files && i < files->len; i++)
		if (!holdings_find(holdings, listing->subdir, files->pdata[i]))
			add_item(catalog,
				 (struct item){ listing->label, listing->subdir, files->pdata[i],
						repodata_get(repodata, files->pdata[i]),
						.is_listed = true });
	for (guint i = 0; files && i < holdings->all->len; i++) {
		const struct holding *holding = holdings->all->pdata[i];
		const char *file = path_within(holding->package->path, listing->subdir);
		struct package_record *listed = file ? repodata_get(repodata, file) : NULL;
		/* An index that has lost everything is about to be made again. */
		bool is_listed = listed || (!files->len && (holding->states & STATES_SHOWN));

		if (file)
			add_item(catalog,
				 (struct item){
					 listing->label, listing->subdir, (char *)file,
					 listed ?: package_record_ref(holding->package->record),
					 holding, is_listed });
	}
	return files != NULL;
}

/* A service without labels has one index, whatever the ledger's notes say. */
static const char *label_of(const struct catalog *catalog, const char *label)
{
	return g_hash_table_contains(catalog->holdings, label) ? label : LABEL_MAIN;
}

struct catalog *catalog_read(const struct channel *channel, const struct ledger *ledger,
			     GError **error)
{
	g_autoptr(Catalog) catalog = g_new(struct catalog, 1);

	*catalog = (struct catalog){
		channel->has_labels ? ledger_labels(ledger) : strings_new(),
		ledger_subdirs(ledger, NULL),
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)holdings_free),
		g_ptr_array_new_with_free_func(item_free),
		g_hash_table_new(NULL, NULL),
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
				      (GDestroyNotify)g_ptr_array_unref),
	};
	strings_add_unique(catalog->labels, LABEL_MAIN);
	for (guint i = 0; i < catalog->labels->len; i++) {
		char *label = catalog->labels->pdata[i];
		struct holdings *holdings =
			holdings_new(ledger, channel->has_labels ? label : NULL);

		g_hash_table_insert(catalog->holdings, label, holdings);
		for (guint j = 0; j < catalog->subdirs->len; j++)
			if (!read_subdir(
				    catalog,
				    &(struct listing){ channel, label, catalog->subdirs->pdata[j] },
				    holdings, error))
				return NULL;
	}
	return g_steal_pointer(&catalog);
}

static GPtrArray *parse_specs(const GPtrArray *texts)
{
	GPtrArray *specs = g_ptr_array_new_with_free_func((GDestroyNotify)match_spec_free);

	for (guint i = 0; texts && i < texts->len; i++) {
		struct match_spec *spec = match_spec_parse_listed(texts->pdata[i], NULL);

		if (spec)
			g_ptr_array_add(specs, spec);
	}
	return specs;
}

static const GPtrArray *depends_of(struct item *item)
{
	if (!item->depends) {
		g_autoptr(GPtrArray) extras =
			item->record ? package_record_extra_depends(item->record) : NULL;

		item->extras = parse_specs(extras);
		item->depends = parse_specs(item->record ? item->record->depends : NULL);
		item->constrains = parse_specs(item->record ? item->record->constrains : NULL);
	}
	return item->depends;
}

static bool is_tie_spec(const struct match_spec *spec)
{
	return tie_matches(spec->name, "0", spec->build);
}

/* Two packages that pin different builds of a tie, or of Python's ABI, exclude each other. */
static bool pins_clash(const struct match_spec *spec, struct item *other)
{
	bool is_pin = spec->build && (is_tie_spec(spec) || str_equal(spec->name, "python_abi"));
	const GPtrArray *theirs = is_pin ? depends_of(other) : NULL;

	for (guint i = 0; theirs && i < theirs->len; i++) {
		const struct match_spec *pin = theirs->pdata[i];

		if (str_equal(pin->name, spec->name) && pin->build && !pin->when &&
		    !str_equal(pin->build, spec->build))
			return true;
	}
	return false;
}

/* The ledger does not know a package's flags. */
static bool meets(const struct match_spec *spec, struct item *offer)
{
	const struct package_record *record = offer->record;
	bool is_from_ledger = offer->holding && record == offer->holding->package->record;

	if (!str_equal(spec->name, record->name))
		return !pins_clash(spec, offer);
	return match_spec_matches(spec, record->name, record->version, record->build) &&
	       (is_from_ledger || match_spec_matches_flags(spec, record));
}

static bool meets_all(const GPtrArray *specs, const char *platform, struct item *offer)
{
	for (guint i = 0; i < specs->len; i++) {
		const struct match_spec *spec = specs->pdata[i];

		if (condition_judge(spec->when, platform) == TRUTH_ALWAYS && !meets(spec, offer))
			return false;
	}
	return true;
}

/* One dependency of one package, on one platform. */
struct need {
	struct item *item;
	const struct match_spec *spec;
	const char *platform;
	bool is_certain; /* else it is for an extra, or its condition may not hold */
	void *data;
};

typedef bool (*offer_test)(const struct need *need, const struct item *offer);

static struct item *find_among(const GPtrArray *offers, const struct need *need, offer_test test)
{
	for (guint i = offers ? offers->len : 0; i-- > 0;) {
		struct item *offer = offers->pdata[i];

		if ((str_equal(offer->subdir, need->platform) ||
		     str_equal(offer->subdir, "noarch")) &&
		    test(need, offer) && meets(need->spec, offer) &&
		    meets_all(need->item->depends, need->platform, offer) &&
		    meets_all(need->item->constrains, need->platform, offer))
			return offer;
	}
	return NULL;
}

/* The newest package that passes the test and meets the need, or NULL. */
static struct item *find_offer(const struct catalog *catalog, const struct need *need,
			       offer_test test)
{
	g_autofree char *exact = g_strjoin(" ", need->spec->name, need->spec->version, NULL);

	return find_among(g_hash_table_lookup(catalog->by_name, exact)
				  ?: g_hash_table_lookup(catalog->by_name, need->spec->name),
			  need, test);
}

typedef void (*need_visitor)(struct catalog *catalog, const struct need *need);

/* A noarch package has its needs on every platform. */
static void each_need(struct catalog *catalog, struct item *item, need_visitor visit, void *data)
{
	const GPtrArray *depends = depends_of(item);

	for (guint i = 0; i < depends->len + item->extras->len; i++) {
		bool is_extra = i >= depends->len;
		const struct match_spec *spec =
			is_extra ? item->extras->pdata[i - depends->len] : depends->pdata[i];

		if (spec->channel || !g_hash_table_contains(catalog->by_name, spec->name))
			continue;
		for (guint j = 0; j < catalog->subdirs->len; j++) {
			const char *platform = catalog->subdirs->pdata[j];
			enum truth truth = condition_judge(spec->when, platform);
			bool is_certain = truth == TRUTH_ALWAYS && !is_extra;

			if (truth != TRUTH_NEVER && (str_equal(item->subdir, platform) ||
						     str_equal(item->subdir, "noarch")))
				visit(catalog,
				      &(struct need){ item, spec, platform, is_certain, data });
		}
	}
}

static const char *series_of(const struct item *item)
{
	return item->holding ? holding_newest(item->holding)->set->series : NULL;
}

static bool is_of_another_series(const struct need *need, const struct item *offer)
{
	return !series_of(need->item) || !str_equal(series_of(need->item), series_of(offer));
}

static struct item *item_of(const struct catalog *catalog, const struct ledger_entry *entry,
			    guint position)
{
	const struct holdings *holdings =
		g_hash_table_lookup(catalog->holdings, label_of(catalog, entry->label));
	const struct set_package *package = entry->set->packages->pdata[position];

	return g_hash_table_lookup(catalog->by_holding,
				   g_hash_table_lookup(holdings->by_path, package->path));
}

struct rescue {
	const char *label;
	GHashTable *leaving;
	GPtrArray *waiting; /* the kept items whose needs are still to be looked at */
	GPtrArray *reasons;
};

/* The newest of the sets that hold it which is in one of `states`, and is leaving or is not. */
static struct ledger_entry *find_holder(const struct item *item, const struct rescue *rescue,
					unsigned states, bool leaving)
{
	for (guint i = item->holding ? item->holding->entries->len : 0; i-- > 0;) {
		struct ledger_entry *entry = item->holding->entries->pdata[i];

		if ((STATE_BIT(entry->state) & states) &&
		    g_hash_table_contains(rescue->leaving, entry) == leaving)
			return entry;
	}
	return NULL;
}

static bool stays(const struct need *need, const struct item *offer)
{
	const struct rescue *rescue = need->data;

	return offer->is_listed &&
	       (str_equal(offer->label, rescue->label) ||
		str_equal(offer->label, need->item->label)) &&
	       (!offer->holding || find_holder(offer, rescue, STATE_BIT(ENTRY_PUBLISHED), false));
}

static bool leaves(const struct need *need, const struct item *offer)
{
	return offer->is_listed && is_of_another_series(need, offer) &&
	       find_holder(offer, need->data, STATE_BIT(ENTRY_PUBLISHED), true);
}

/* A tie that is needed stays by itself, without its set. */
static void keep_for(struct catalog *catalog, const struct need *need)
{
	struct rescue *rescue = need->data;
	const struct item *offer = is_tie_spec(need->spec) || find_offer(catalog, need, stays)
					   ? NULL
					   : find_offer(catalog, need, leaves);

	if (!offer)
		return;
	struct ledger_entry *entry = find_holder(offer, rescue, STATE_BIT(ENTRY_PUBLISHED), true);

	g_hash_table_remove(rescue->leaving, entry);
	strings_addf(rescue->reasons, "set %s (%s %s) stays, since %s/%s on %s needs its %s",
		     entry->set->id, entry->set->series, set_version(entry->set),
		     need->item->subdir, need->item->file, need->item->label, offer->record->name);
	for (guint i = 0; i < entry->set->packages->len; i++)
		g_ptr_array_add(rescue->waiting, item_of(catalog, entry, i));
}

void catalog_keep_needed(struct catalog *catalog, const char *label, GHashTable *leaving,
			 GPtrArray *reasons)
{
	g_autoptr(GPtrArray) waiting = g_ptr_array_new();
	struct rescue rescue = { label_of(catalog, label), leaving, waiting, reasons };

	for (guint i = 0; i < catalog->items->len; i++) {
		struct item *item = catalog->items->pdata[i];

		if (!item->holding || find_holder(item, &rescue, STATES_KEPT, false))
			g_ptr_array_add(waiting, item);
	}
	for (guint i = 0; i < waiting->len; i++)
		each_need(catalog, waiting->pdata[i], keep_for, &rescue);
}

static bool is_listed(const struct need *need G_GNUC_UNUSED, const struct item *offer)
{
	return offer->is_listed;
}

static bool was_listed(const struct need *need, const struct item *offer)
{
	return !offer->is_listed && (is_tie_spec(need->spec) || is_of_another_series(need, offer));
}

struct findings {
	GPtrArray *problems, *notes; /* string lists; `notes` may be NULL */
};

/* The ledger has this name, but another channel may well have the version that is wanted. */
static bool is_in_doubt(const struct catalog *catalog, const struct need *need)
{
	const GPtrArray *offers = g_hash_table_lookup(catalog->by_name, need->spec->name);
	const struct item *newest = offers->pdata[offers->len - 1];

	return newest->holding && str_equal(need->platform, need->item->subdir) &&
	       str_equal(newest->subdir, need->platform);
}

static void check_need(struct catalog *catalog, const struct need *need)
{
	const struct findings *findings = need->data;
	const struct item *item = need->item;

	if (!need->is_certain || find_offer(catalog, need, is_listed))
		return;
	const struct item *gone = find_offer(catalog, need, was_listed);
	g_autofree char *spec = match_spec_format(need->spec);

	if (gone)
		strings_addf(
			findings->problems,
			"%s/%s on %s cannot be installed: it needs %s, but %s of set %s is not "
			"listed",
			item->subdir, item->file, item->label, spec, gone->file,
			holding_newest(gone->holding)->set->id);
	else if (findings->notes && is_in_doubt(catalog, need))
		strings_addf(findings->notes,
			     "%s/%s on %s needs %s, and none of the channel's builds of that fits",
			     item->subdir, item->file, item->label, spec);
}

bool catalog_is_broken(struct catalog *catalog, const struct ledger_entry *entry)
{
	g_autoptr(GPtrArray) problems = strings_new();

	for (guint i = 0; i < entry->set->packages->len; i++)
		each_need(catalog, item_of(catalog, entry, i), check_need,
			  &(struct findings){ problems });
	return problems->len > 0;
}

void catalog_find_broken(struct catalog *catalog, const char *label, GPtrArray *problems,
			 GPtrArray *notes)
{
	for (guint i = 0; i < catalog->items->len; i++) {
		struct item *item = catalog->items->pdata[i];

		if (item->is_listed && (!label || str_equal(item->label, label_of(catalog, label))))
			each_need(catalog, item, check_need, &(struct findings){ problems, notes });
	}
	strings_sort_unique(problems);
}
