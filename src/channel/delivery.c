#include "channel/delivery.h"

#include "base/cancel.h"
#include "base/fs.h"
#include "base/hash.h"
#include "base/parallel.h"
#include "base/str.h"
#include "channel/backend/store.h"
#include "channel/gates.h"
#include "channel/listing.h"
#include "conda/match_spec.h"

/* Everything is taken to need the ties, even where its record is not at hand. */
static bool needs_any(const struct set_package *package, const GPtrArray *others)
{
	g_autoptr(GPtrArray) names =
		strings_copy(package->listed ? package->listed->depends : NULL);

	for (guint i = 0; i < names->len; i++)
		str_replace((char **)&names->pdata[i],
			    match_spec_name(names->pdata[i]) ?: g_strdup(""));
	for (guint i = 0; !package->is_tie && i < others->len; i++) {
		const struct set_package *other = others->pdata[i];

		if (other->is_tie || (!str_equal(other->record->name, package->record->name) &&
				      strings_contain(names, other->record->name)))
			return true;
	}
	return false;
}

static bool any_needs_any(const GPtrArray *packages, const GPtrArray *others)
{
	for (guint i = 0; i < packages->len; i++)
		if (needs_any(packages->pdata[i], others))
			return true;
	return false;
}

GPtrArray *order_subdirs(const struct set *set)
{
	GPtrArray *subdirs = strings_new();
	g_autoptr(GPtrArray) noarch = g_ptr_array_new();
	g_autoptr(GPtrArray) native = g_ptr_array_new();

	for (guint i = 0; i < set->packages->len; i++) {
		g_autofree char *subdir = set_package_subdir(set->packages->pdata[i]);
		bool is_noarch = str_equal(subdir, "noarch");

		g_ptr_array_add(is_noarch ? noarch : native, set->packages->pdata[i]);
		if (!is_noarch)
			strings_add_unique(subdirs, subdir);
	}
	if (noarch->len) {
		bool last = any_needs_any(noarch, native) && !any_needs_any(native, noarch);

		g_ptr_array_insert(subdirs, last ? -1 : 0, g_strdup("noarch"));
	}
	return subdirs;
}

GPtrArray *order_waves(const struct set *set)
{
	GPtrArray *waves = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GPtrArray) waiting = g_ptr_array_new();

	g_ptr_array_extend(waiting, set->packages, NULL, NULL);
	while (waiting->len) {
		GPtrArray *wave = g_ptr_array_new();

		for (guint i = 0; i < waiting->len; i++)
			if (!needs_any(waiting->pdata[i], waiting))
				g_ptr_array_add(wave, waiting->pdata[i]);
		/* A cycle has no right order. */
		if (!wave->len)
			g_ptr_array_add(wave, waiting->pdata[0]);
		for (guint i = 0; i < wave->len; i++)
			g_ptr_array_remove(waiting, wave->pdata[i]);
		g_ptr_array_add(waves, wave);
	}
	return waves;
}

struct each {
	const struct delivery *delivery;
	const GPtrArray *packages;
	package_work work;
};

static bool work_on(size_t index, void *data, GError **error)
{
	const struct each *each = data;

	return cancel_check(error) &&
	       each->work(each->delivery, each->packages->pdata[index], error);
}

bool delivery_each(const struct delivery *delivery, const GPtrArray *packages, package_work work,
		   GError **error)
{
	return parallel_for(packages->len, STORE_PARALLEL_REQUESTS, work_on,
			    &(struct each){ delivery, packages, work }, error);
}

char *delivery_hash_stored(const struct delivery *delivery, const char *label,
			   const struct set_package *package, GError **error)
{
	g_autoptr(TempDir) scratch = temp_dir_new(NULL, error);
	g_autofree char *file =
		scratch ? channel_fetch(delivery->channel, label, package->path, scratch, error)
			: NULL;

	return file ? hash_file(HASH_SHA256, file, error) : NULL;
}

typedef bool (*record_visitor)(struct set_package *package, const struct package_record *record,
			       void *data, GError **error);

static bool visit_records(const struct delivery *delivery, record_visitor visit, void *data,
			  GError **error)
{
	g_autoptr(GPtrArray) subdirs = order_subdirs(delivery->set);

	for (guint i = 0; i < subdirs->len; i++) {
		struct listing listing = { delivery->channel, delivery->label, subdirs->pdata[i] };
		g_autoptr(Repodata) repodata = listing_read_as_client(&listing, error);

		if (!repodata)
			return false;
		for (guint j = 0; j < delivery->set->packages->len; j++) {
			struct set_package *package = delivery->set->packages->pdata[j];
			const char *file = path_within(package->path, listing.subdir);
			g_autoptr(PackageRecord) record =
				file ? repodata_get(repodata, file) : NULL;

			if (file && !visit(package, record, data, error))
				return false;
		}
	}
	return true;
}

static bool keep_record(struct set_package *package, const struct package_record *record,
			void *data G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
	package_record_unref(package->listed);
	package->listed = package_record_ref(record);
	return true;
}

bool delivery_load_records(const struct delivery *delivery, GError **error)
{
	return visit_records(delivery, keep_record, NULL, error);
}

struct read_back {
	const char *place;
	GPtrArray *absent; /* string list */
};

static bool check_record(struct set_package *package, const struct package_record *record,
			 void *data, GError **error)
{
	struct read_back *read_back = data;

	if (!record)
		strings_add(read_back->absent, package->path);
	return !record || set_package_matches(package, record) ||
	       fail_name_taken(package, read_back->place, record->sha256, error);
}

GPtrArray *delivery_find_unlisted(const struct delivery *delivery, const char *place,
				  GError **error)
{
	g_autoptr(GPtrArray) absent = strings_new();

	if (!visit_records(delivery, check_record, &(struct read_back){ place, absent }, error))
		return NULL;
	return g_steal_pointer(&absent);
}

bool fail_unlisted(const char *place, const GPtrArray *paths, GError **error)
{
	g_autofree char *names = strings_join(paths, ", ");

	return fail(error, ERR_FAILED, "the index of %s does not list %s", place, names);
}
