#include "channel/catalog.h"

#include "base/parallel.h"
#include "base/str.h"
#include "channel/inventory.h"
#include "channel/ledger_query.h"
#include "conda/condition.h"
#include "conda/package.h"
#include "conda/record_v3.h"
#include "conda/tie.h"
#include "conda/version.h"
#include "conda/version_spec.h"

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
	g_hash_table_unref(catalog->offers);
	g_hash_table_unref(catalog->by_holding);
	g_ptr_array_unref(catalog->items);
	g_hash_table_unref(catalog->holdings);
	g_ptr_array_unref(catalog->subdirs);
	g_ptr_array_unref(catalog->labels);
	g_free(catalog);
}

/* What a channel has in one subdir of one label. */
struct stock {
	struct listing listing;
	const struct holdings *holdings;
	const GPtrArray *files; /* sorted string list; NULL where keys cannot be listed */
	const struct repodata *repodata;
	const GPtrArray *barred;
	GPtrArray *unread; /* the items whose needs only their files can tell */
};

static enum standing first_standing(const struct stock *stock, const struct item *item,
				    bool is_indexed)
{
	const struct holding *holding = item->holding;
	bool is_lost = repodata_is_blank(stock->repodata);
	bool comes_back =
		!holding || ((holding->states & STATES_SHOWN) && (stock->files || is_lost));

	if (holding && (stock->files ? !sorted_strings_contain(stock->files, item->file)
				     : !is_indexed && !(holding->states & STATES_KEPT)))
		return STANDING_GONE;
	if (inventory_is_held_back(stock->holdings, item->subdir, item->file))
		return STANDING_HELD_BACK;
	return is_indexed || (comes_back && !strings_contain(stock->barred, item->file))
		       ? STANDING_SOUND
		       : STANDING_HELD_BACK;
}

static void add_item(struct catalog *catalog, const struct stock *stock, const char *file,
		     const struct holding *holding)
{
	struct item *item = g_new(struct item, 1);

	*item = (struct item){ stock->listing.label, stock->listing.subdir, g_strdup(file),
			       repodata_get(stock->repodata, file), holding };
	item->standing = first_standing(stock, item, item->record != NULL);
	g_ptr_array_add(catalog->items, item);
	if (holding)
		g_hash_table_insert(catalog->by_holding, (void *)holding, item);
	if (item->record)
		return;
	item->record = holding ? package_record_ref(holding->package->record) : NULL;
	if (stock->files && item->standing != STANDING_GONE &&
	    (!holding || ((holding->states & STATES_KEPT) && !holding->package->is_tie)))
		g_ptr_array_add(stock->unread, item);
}

static bool read_record(size_t index, void *data, GError **error)
{
	const struct stock *stock = data;
	struct item *item = stock->unread->pdata[index];
	struct backend *backend = stock->listing.channel->backend;
	g_autofree char *key = listing_key(&stock->listing, item->file);
	g_autoptr(GError) cause = NULL;
	g_autoptr(ByteSource) source = backend->ops->open_file(backend, key, &cause);
	g_autoptr(PackageInfo) info =
		source ? package_info_read_source(source, STRV("index.json"), &cause) : NULL;
	struct package_record *record = info ? package_info_index(info, &cause) : NULL;

	if (record) {
		package_record_unref(item->record);
		item->record = record;
		return true;
	}
	item->standing = STANDING_GONE;
	return error_is(cause, ERR_NOT_FOUND) || error_is(cause, ERR_INVALID) ||
	       fail_with(error, &cause);
}

/* Where the files can be listed, they stand in for an index that cannot be read. */
static struct repodata *read_index(const struct stock *stock, GError **error)
{
	g_autoptr(GBytes) text = NULL;
	g_autoptr(GError) cause = NULL;

	if (!listing_read_text(&stock->listing, &text, NULL, error))
		return NULL;
	struct repodata *repodata = listing_parse(&stock->listing, text, REPODATA_FILE, &cause);

	if (stock->files && !repodata)
		return listing_parse(&stock->listing, NULL, REPODATA_FILE, error);
	return repodata ?: or_null(fail_with(error, &cause));
}

static bool read_subdir(struct catalog *catalog, struct stock stock, GError **error)
{
	g_autoptr(Repodata) repodata = read_index(&stock, error);

	if (!repodata)
		return false;
	g_autoptr(GPtrArray) listed = repodata_files(repodata);
	g_autoptr(GPtrArray) barred = repodata_removed(repodata);
	g_autoptr(GPtrArray) unread = g_ptr_array_new();
	const GPtrArray *files = stock.files && repodata_is_blank(repodata) ? stock.files : listed;

	stock.repodata = repodata;
	stock.barred = barred;
	stock.unread = unread;
	for (guint i = 0; i < files->len; i++)
		if (!holdings_find(stock.holdings, stock.listing.subdir, files->pdata[i]))
			add_item(catalog, &stock, files->pdata[i], NULL);
	for (guint i = 0; i < stock.holdings->all->len; i++) {
		const struct holding *holding = stock.holdings->all->pdata[i];
		const char *file = path_within(holding->package->path, stock.listing.subdir);

		if (file)
			add_item(catalog, &stock, file, holding);
	}
	return parallel_for(unread->len, STORE_PARALLEL_REQUESTS, read_record, &stock, error);
}

/* Each subdir is listed by itself, since a walk of the whole channel follows no link. */
static bool read_label(struct catalog *catalog, const struct channel *channel,
		       const struct ledger *ledger, char *label, GError **error)
{
	struct holdings *holdings = holdings_new(ledger, channel->has_labels ? label : NULL);

	g_hash_table_insert(catalog->holdings, label, holdings);
	for (guint i = 0; i < catalog->subdirs->len; i++) {
		struct listing listing = { channel, label, catalog->subdirs->pdata[i] };
		g_autoptr(GPtrArray) files =
			channel->store ? inventory_of_subdir(&listing, error) : NULL;

		if ((channel->store && !files) ||
		    !read_subdir(catalog, (struct stock){ listing, holdings, files }, error))
			return false;
	}
	return true;
}

static int compare_versions(const void *a, const void *b)
{
	return version_compare((*(struct item *const *)a)->record->version,
			       (*(struct item *const *)b)->record->version);
}

/* Takes the key. */
static void add_offer(struct catalog *catalog, char *key, struct item *item)
{
	GPtrArray *items = g_hash_table_lookup(catalog->offers, key);

	if (items)
		g_free(key);
	else
		g_hash_table_insert(catalog->offers, key, items = g_ptr_array_new());
	g_ptr_array_add(items, item);
}

static void sort_offers(struct catalog *catalog)
{
	GHashTableIter each;
	void *items;

	for (guint i = 0; i < catalog->items->len; i++) {
		struct item *item = catalog->items->pdata[i];
		const struct package_record *record = item->record;

		if (!package_record_is_named(record))
			continue;
		add_offer(catalog,
			  tie_matches(record->name, record->version, record->build)
				  ? g_strconcat(record->name, " ", record->build, NULL)
				  : g_strdup(record->name),
			  item);
	}
	g_hash_table_iter_init(&each, catalog->offers);
	while (g_hash_table_iter_next(&each, NULL, &items))
		g_ptr_array_sort(items, compare_versions);
}

/* Other tools may use labels and subdirs that the ledger has never heard of. */
static bool add_other_places(struct catalog *catalog, const struct channel *channel, GError **error)
{
	g_autoptr(GPtrArray) inventory = inventory_of_store(channel, NULL, error);

	for (guint i = 0; inventory && i < inventory->len; i++) {
		const struct subdir_files *stored = inventory->pdata[i];

		strings_add_unique(catalog->labels, stored->listing.label);
		strings_add_unique(catalog->subdirs, stored->listing.subdir);
	}
	return inventory != NULL;
}

struct catalog *catalog_read(const struct channel *channel, const struct ledger *ledger,
			     GError **error)
{
	g_autoptr(Catalog) catalog = g_new(struct catalog, 1);

	*catalog = (struct catalog){
		g_ptr_array_new_with_free_func(item_free),
		channel->has_labels ? ledger_labels(ledger) : strings_new(),
		ledger_subdirs(ledger, NULL),
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)holdings_free),
		g_hash_table_new(NULL, NULL),
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
				      (GDestroyNotify)g_ptr_array_unref),
	};
	strings_add_unique(catalog->labels, LABEL_MAIN);
	if (channel->store && !add_other_places(catalog, channel, error))
		return NULL;
	for (guint i = 0; i < catalog->labels->len; i++)
		if (!read_label(catalog, channel, ledger, catalog->labels->pdata[i], error))
			return NULL;
	sort_offers(catalog);
	return g_steal_pointer(&catalog);
}

const char *catalog_label(const struct catalog *catalog, const char *label)
{
	return g_hash_table_contains(catalog->holdings, label) ? label : LABEL_MAIN;
}

GPtrArray *catalog_items_of(const struct catalog *catalog, const struct ledger_entry *entry)
{
	const struct holdings *holdings =
		g_hash_table_lookup(catalog->holdings, catalog_label(catalog, entry->label));
	GPtrArray *items = g_ptr_array_new();

	for (guint i = 0; i < entry->set->packages->len; i++) {
		const struct set_package *package = entry->set->packages->pdata[i];
		const struct holding *holding =
			g_hash_table_lookup(holdings->by_path, package->path);

		if (!package->is_wheel)
			g_ptr_array_add(items, g_hash_table_lookup(catalog->by_holding, holding));
	}
	return items;
}

static GPtrArray *parse_specs(const GPtrArray *texts)
{
	GPtrArray *specs = g_ptr_array_new_with_free_func((GDestroyNotify)match_spec_free);

	for (guint i = 0; texts && i < texts->len; i++) {
		struct match_spec *spec = match_spec_parse(texts->pdata[i], NULL);

		if (spec)
			g_ptr_array_add(specs, spec);
	}
	return specs;
}

static const GPtrArray *depends_of(struct item *item)
{
	if (!item->depends) {
		g_autoptr(GPtrArray) extras =
			item->record ? package_record_extra_depends(item->record, NULL) : NULL;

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

static const GPtrArray *offers_for(const struct catalog *catalog, const struct match_spec *spec)
{
	g_autofree char *tie =
		is_tie_spec(spec) ? g_strconcat(spec->name, " ", spec->build, NULL) : NULL;

	return g_hash_table_lookup(catalog->offers, tie ?: spec->name);
}

/* How many of the offers lie on a lower side of the spec than `side`. */
static guint count_below(const GPtrArray *offers, const struct match_spec *spec, int side)
{
	guint low = 0, high = offers->len;

	while (low < high) {
		guint middle = low + (high - low) / 2;
		const struct item *offer = offers->pdata[middle];

		if (version_spec_side(spec->version ?: "*", offer->record->version) < side)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool catalog_is_for_platform(const struct item *item, const char *platform)
{
	return str_equal(item->subdir, platform) || str_equal(item->subdir, "noarch");
}

struct item *catalog_find_offer(const struct need *need, offer_test test)
{
	const GPtrArray *offers = offers_for(need->catalog, need->spec);
	guint first = count_below(offers, need->spec, 0);

	for (guint i = count_below(offers, need->spec, 1); i-- > first;) {
		struct item *offer = offers->pdata[i];

		if (catalog_is_for_platform(offer, need->platform) && test(need, offer) &&
		    meets(need->spec, offer) &&
		    meets_all(need->item->depends, need->platform, offer) &&
		    meets_all(need->item->constrains, need->platform, offer))
			return offer;
	}
	return NULL;
}

const GPtrArray *catalog_namesakes(const struct need *need)
{
	return offers_for(need->catalog, need->spec);
}

void catalog_each_need(const struct catalog *catalog, struct item *item,
		       void (*visit)(const struct need *need), void *data)
{
	const GPtrArray *depends = depends_of(item);

	for (guint i = 0; i < depends->len + item->extras->len; i++) {
		bool is_extra = i >= depends->len;
		const struct match_spec *spec =
			is_extra ? item->extras->pdata[i - depends->len] : depends->pdata[i];

		if (spec->channel || !offers_for(catalog, spec))
			continue;
		for (guint j = 0; j < catalog->subdirs->len; j++) {
			const char *platform = catalog->subdirs->pdata[j];
			enum truth truth = condition_judge(spec->when, platform);
			bool is_certain = truth == TRUTH_ALWAYS && !is_extra;

			if (truth != TRUTH_NEVER && catalog_is_for_platform(item, platform))
				visit(&(struct need){ catalog, item, spec, platform, is_certain,
						      is_tie_spec(spec), data });
		}
	}
}
