#include "channel/delivery.h"

#include "base/cancel.h"
#include "base/fs.h"
#include "base/hash.h"
#include "base/parallel.h"
#include "base/str.h"
#include "channel/backend/store.h"
#include "channel/gates.h"
#include "channel/listing.h"
#include "channel/order.h"

#define POLL_FIRST_S 0.1
#define POLL_LONGEST_S 15

const struct delivery_method *delivery_method_of(const struct channel *channel)
{
	if (backend_is_store(channel->backend))
		return &delivery_to_store;
	return channel_has_labels(channel) ? &delivery_by_label : &delivery_in_order;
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

typedef bool (*record_visitor)(struct set_package *package, json_t *record, void *data,
			       GError **error);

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
			g_autoptr(json_t) record = file ? repodata_get(repodata, file) : NULL;

			if (file && !visit(package, record, data, error))
				return false;
		}
	}
	return true;
}

static bool keep_record(struct set_package *package, json_t *record, void *data G_GNUC_UNUSED,
			GError **error G_GNUC_UNUSED)
{
	json_decref(package->record);
	package->record = json_incref(record);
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

static bool check_record(struct set_package *package, json_t *record, void *data, GError **error)
{
	struct read_back *read_back = data;

	if (!record)
		strings_add(read_back->absent, package->path);
	return !record || set_package_matches(package, record) ||
	       fail_name_taken(package, read_back->place, json_get_text(record, "sha256"), error);
}

bool delivery_check_listed(const struct delivery *delivery, GError **error)
{
	g_autoptr(GPtrArray) absent = strings_new();
	struct read_back read_back = { delivery->channel->backend->location, absent };

	return visit_records(delivery, check_record, &read_back, error);
}

static bool check_file(const struct delivery *delivery, struct set_package *package, GError **error)
{
	struct backend *store = delivery->channel->backend;
	g_autofree char *key = channel_key(delivery->channel, delivery->label, package->path);
	struct object_info info = { 0 };

	if (!store->ops->stat(store, key, &info, error))
		return fail_context(error, "%s is listed, but not there", package->path);
	return info.size == package->size ||
	       fail(error, ERR_FAILED, "%s/%s has %llu bytes, not %llu", store->location, key,
		    (unsigned long long)info.size, (unsigned long long)package->size);
}

static bool fail_absent(const struct delivery *delivery, const struct read_back *read_back,
			GError **error)
{
	g_autofree char *names = strings_join(read_back->absent, ", ");

	fail(error, ERR_FAILED, "the index of %s does not list %s", read_back->place, names);
	return fail_hint(error, "run the same command again to finish%s",
			 backend_is_store(delivery->channel->backend)
				 ? ""
				 : "; --index-timeout gives the service longer");
}

bool delivery_read_back(const struct delivery *delivery, double timeout_s, GError **error)
{
	bool is_store = backend_is_store(delivery->channel->backend);
	g_autofree char *place = channel_describe(delivery->channel, delivery->label);
	g_autoptr(GPtrArray) absent = strings_new();
	G_GNUC_UNUSED g_autoptr(Task) task =
		is_store ? NULL : task_begin("wait for the index of %s", place);
	struct read_back read_back = { place, absent };
	gint64 start = g_get_monotonic_time();
	double pause_s = POLL_FIRST_S;

	while (visit_records(delivery, check_record, &read_back, error)) {
		double left_s = timeout_s - seconds_since(start);

		if (!absent->len)
			return !is_store ||
			       delivery_each(delivery, delivery->set->packages, check_file, error);
		if (is_store || left_s <= 0)
			return fail_absent(delivery, &read_back, error);
		if (!cancel_sleep(MIN(pause_s, left_s), error))
			break;
		pause_s = MIN(pause_s * 2, POLL_LONGEST_S);
		g_ptr_array_set_size(absent, 0);
	}
	return false;
}
