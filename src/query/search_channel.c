/* Channels: the ledger first, then whatever else the indexes list, read package by package. */
#include "base/fs.h"
#include "base/http/url.h"
#include "base/parallel.h"
#include "base/str.h"
#include "channel/ledger_query.h"
#include "channel/open.h"
#include "channel/simple_page.h"
#include "conda/channel_location.h"
#include "conda/platform.h"
#include "conda/remote_index.h"
#include "conda/wheel.h"
#include "query/recorded.h"
#include "query/search.h"

#define MAX_REMOTE_READS 500
#define REMOTE_READERS 8

struct channel_search {
	struct query *query;
	const struct open_channel *open;
	const struct what *what;
	GPtrArray *hits;
	GHashTable *known; /* "SUBDIR/FILE SHA256" to its hit */
	GPtrArray *unread; /* borrowed hits */
	bool has_index;
};

void open_channel_free(struct open_channel *open)
{
	g_clear_pointer(&open->ledger, ledger_free);
	g_clear_pointer(&open->channel, channel_close);
	g_free(open);
}

static bool is_local(const struct open_channel *open)
{
	return open->channel->backend->folder;
}

/* Some web servers refuse a file that they lack, so that is no reason to skip their indexes. */
static struct ledger *read_ledger(struct query *query, struct channel *channel, GError **error)
{
	g_autoptr(GError) refused = NULL;
	struct ledger *ledger = ledger_read(channel, &refused);

	if (ledger)
		return ledger;
	if (!error_is(refused, ERR_FAILED) || channel->records != channel->backend ||
	    channel->backend->ops->admits_absence)
		return or_null(fail_with(error, &refused));
	query_note_place(query, "not the ledger: %s", refused->message);
	channel->records = NULL;
	return ledger_read(channel, error);
}

/* What a pip user has at hand is the URL of a label's simple index. */
static char *without_simple_index(const char *name)
{
	return g_regex_match_simple("/" LABEL_FOLDER ".+/" SIMPLE_FOLDER "/?$", name, 0, 0)
		       ? g_strndup(name, g_strrstr(name, "/" SIMPLE_FOLDER) - name)
		       : g_strdup(name);
}

const struct open_channel *query_channel(struct query *query, const char *given, GError **error)
{
	g_autofree char *name = without_simple_index(given);
	struct open_channel *open = g_hash_table_lookup(query->channels, name);

	if (open)
		return open;
	g_autoptr(ChannelLocation) location = channel_locate(name, CHANNEL_TO_SEARCH, error);
	g_autoptr(Channel) channel =
		location ? channel_open_in_project(location->is_name ? location->url : name,
						   query->options.ledger, query->options.versions,
						   error)
			 : NULL;
	struct ledger *ledger = channel ? read_ledger(query, channel, error) : NULL;

	if (!ledger)
		return NULL;
	open = g_new(struct open_channel, 1);
	open->label = query->options.label ? query->options.label : channel->label;
	open->channel = g_steal_pointer(&channel);
	open->ledger = ledger;
	g_hash_table_insert(query->channels, g_strdup(name), open);
	return open;
}

/* A bucket has no address that we can read without signing, so its packages get no location. */
static void place_in_channel(struct search_hit *hit, const struct open_channel *open,
			     const char *label, const char *path)
{
	struct backend *backend = open->channel->backend;

	hit->channel = open->channel;
	hit->label = g_strdup(label);
	hit->path = g_strdup(path);
	if (is_local(open)) {
		g_autofree char *key = channel_key(open->channel, label, path);

		hit->location = path_join(backend->folder, key);
	} else if (!backend->ops->signs_requests) {
		g_autofree char *root = channel_url(open->channel, label, NULL);
		const char *url = hit_url(hit);

		hit->location = url ? g_strdup(url) : root ? url_join(root, path) : NULL;
	}
}

struct search_hit *hit_from_ledger(const struct open_channel *open,
				   const struct ledger_entry *entry,
				   const struct set_package *package)
{
	struct search_hit *hit = hit_from_record(package->record);
	g_autofree char *where =
		g_strdup_printf("the ledger of %s, set %s (%s)", open->channel->backend->location,
				entry->set->id, entry_state_name(entry->state));

	hit->entry = entry;
	hit->declared = package->declared;

	place_in_channel(hit, open, entry->label, package->path);
	recorded_add_sources(hit, package->sources, package->indirect, where);
	return hit;
}

static char *identity(const char *path, const char *sha256)
{
	return g_strjoin(" ", path, sha256, NULL);
}

/* A package on several labels is one hit, which prefers a label that still lists it. */
static void add_ledger_package(struct channel_search *search, const struct ledger_entry *entry,
			       const struct set_package *package)
{
	const struct reading *reading = (package->is_wheel ? what_matches_wheel : what_matches)(
		search->what, package->record->name, package->record->version,
		package->record->build);

	if (!package->is_tie)
		query_note_version(search->query, package->record->name, package->record->version);
	if (!reading || package->is_tie ||
	    (reading->spec && reading->spec->subdir &&
	     !path_within(package->path, reading->spec->subdir)))
		return;
	g_autofree char *key = identity(package->path, package->record->sha256);
	struct search_hit *earlier = g_hash_table_lookup(search->known, key);

	if (earlier && (hit_is_published(earlier) || entry->state != ENTRY_PUBLISHED))
		return;
	if (earlier)
		g_ptr_array_remove(search->hits, earlier);
	struct search_hit *hit = hit_from_ledger(search->open, entry, package);

	g_ptr_array_add(search->hits, hit);
	g_hash_table_insert(search->known, g_steal_pointer(&key), hit);
}

static void search_ledger(struct channel_search *search, bool for_wheels)
{
	const struct ledger *ledger = search->open->ledger;

	for (guint i = 0; i < ledger->entries->len; i++) {
		const struct ledger_entry *entry = ledger->entries->pdata[i];

		if (!ledger_entry_is_on(ledger, entry, search->open->label))
			continue;
		for (guint j = 0; j < entry->set->packages->len; j++) {
			const struct set_package *package = entry->set->packages->pdata[j];

			if (package->is_wheel == for_wheels)
				add_ledger_package(search, entry, package);
		}
	}
}

static GPtrArray *read_index(const struct channel_search *search, const char *label,
			     const char *subdir, GError **error)
{
	struct backend *backend = search->open->channel->backend;
	g_autoptr(GPtrArray) names = what_names(search->what);
	g_autofree char *folder = channel_key(search->open->channel, label, "");
	struct index_query wanted = { .subdir = subdir, .names = strings_vector(names) };

	return backend->ops->search_index(backend, folder, wanted, error);
}

static void add_listed(struct channel_search *search, const char *label, const char *path,
		       const struct package_record *record)
{
	g_autoptr(SearchHit) hit = hit_from_record(record);
	g_autofree char *key = identity(path, record->sha256);

	if (!hit || !path_is_contained(path) || g_hash_table_contains(search->known, key))
		return;
	query_note_version(search->query, hit->name, hit->version);
	if (!what_matches_hit(search->what, hit))
		return;
	place_in_channel(hit, search->open, label, path);
	g_hash_table_insert(search->known, g_steal_pointer(&key), hit);
	g_ptr_array_add(search->unread, hit);
	g_ptr_array_add(search->hits, g_steal_pointer(&hit));
}

static bool search_index(struct channel_search *search, const char *label, const char *subdir,
			 GError **error)
{
	g_autoptr(GError) unread = NULL;
	g_autoptr(GPtrArray) records = read_index(search, label, subdir, &unread);

	if (!records)
		return error_is(unread, ERR_NOT_FOUND) || fail_with(error, &unread);
	search->has_index = true;
	for (guint i = 0; i < records->len; i++) {
		const struct package_record *record = records->pdata[i];
		g_autofree char *path = g_strjoin("/", subdir, record->file_name, NULL);

		add_listed(search, label, path, record);
	}
	return true;
}

static GPtrArray *labels_to_search(const struct open_channel *open)
{
	struct backend *backend = open->channel->backend;
	GPtrArray *labels = NULL;

	if (!open->label && is_local(open)) {
		g_autofree char *folder = path_join(backend->folder, "label");

		labels = fs_list(folder, NULL);
	}
	if (!labels)
		labels = strings_new();
	g_ptr_array_insert(labels, 0, g_strdup(open->label ? open->label : LABEL_MAIN));
	return labels;
}

static bool search_indexes(struct channel_search *search, GError **error)
{
	const struct match_spec *spec = ((struct reading *)search->what->readings->pdata[0])->spec;
	const char *const *asked = STRV(spec ? spec->subdir : NULL);
	const char *const *usual = STRV(search->query->options.platform, "noarch");
	const char *const *subdirs = *asked                   ? asked
				     : is_local(search->open) ? platform_names
							      : usual;
	g_autoptr(GPtrArray) labels = labels_to_search(search->open);

	for (guint i = 0; i < labels->len; i++)
		for (const char *const *subdir = subdirs; *subdir; subdir++)
			if (!search_index(search, labels->pdata[i], *subdir, error))
				return false;
	return true;
}

/* An output directory has wheels, but no ledger. */
static void search_wheel_folder(struct channel_search *search)
{
	g_autofree char *folder = path_join(search->open->channel->backend->folder, WHEEL_SUBDIR);
	g_autoptr(GPtrArray) names = fs_list(folder, NULL);

	search->has_index |= names != NULL;
	for (const char *const *name = strings_vector(names); *name; name++) {
		g_autoptr(WheelId) id = wheel_id_from_file_name(*name, NULL);
		g_autofree char *path = path_join(WHEEL_SUBDIR, *name);
		g_autofree char *file = path_join(folder, *name);

		if (!id || !what_matches_wheel(search->what, id->name, id->version, id->build) ||
		    ledger_find_taken(search->open->ledger, path))
			continue;
		g_autoptr(PackageRecord) record = wheel_record_read(file, NULL);

		if (record)
			add_listed(search, LABEL_MAIN, path, record);
	}
}

/* A wheel may be named like the conda package of its output, which is then what is meant. */
static bool search_each_kind(struct channel_search *search, GError **error)
{
	const struct search_hit *first = search->hits->len ? search->hits->pdata[0] : NULL;
	bool wants_both =
		search->query->commit || (first && first->installed && hit_is_wheel(first));
	enum what_kind kind = search->what->kind;

	if (kind != WHAT_WHEEL) {
		search_ledger(search, false);
		if (!search_indexes(search, error))
			return false;
	}
	if (kind == WHAT_CONDA || (g_hash_table_size(search->known) && !wants_both))
		return true;
	search_ledger(search, true);
	if (is_local(search->open))
		search_wheel_folder(search);
	return true;
}

static bool read_one(size_t index, void *unread, GError **error)
{
	struct search_hit *hit = ((GPtrArray *)unread)->pdata[index];
	g_autoptr(GError) cause = NULL;

	return recorded_read(hit, &cause) || note_reason(hit->unrecorded, &cause, error);
}

static bool read_packages(const struct channel_search *search, GError **error)
{
	if (is_local(search->open))
		return parallel_for(search->unread->len, 0, read_one, search->unread, error);
	if (search->unread->len <= MAX_REMOTE_READS)
		return parallel_for(search->unread->len, REMOTE_READERS, read_one, search->unread,
				    error);
	fail(error, ERR_INVALID, "'%s' matches %u packages in %s, and the limit is %d",
	     search->what->text, search->unread->len, search->open->channel->backend->location,
	     MAX_REMOTE_READS);
	return fail_hint(error, search->query->asks_of_all
					? "name a package as well"
					: "give more of the version, or a build string");
}

bool search_channel(struct query *query, const char *name, const struct what *what, GPtrArray *hits,
		    GError **error)
{
	g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) unread = g_ptr_array_new();
	g_autoptr(GError) broken = NULL;
	struct channel_search search = { query, query_channel(query, name, error),
					 what,  hits,
					 known, unread };

	if (!search.open)
		return false;
	const char *location = search.open->channel->backend->location;

	if (!search_each_kind(&search, &broken))
		return read_packages(&search, error) && fail_with(error, &broken);
	if (!search.has_index && !search.open->ledger->entries->len)
		return fail(error, ERR_NO_ANSWER, "there is no %s at %s",
			    what->kind == WHAT_WHEEL ? "ledger that lists wheels" : "channel",
			    location);
	query_note_place(query, "the channel %s", location);
	return read_packages(&search, error);
}
