/* A directory or bucket: the files first, then one swap of the index for each subdir. */
#include "base/fs.h"
#include "base/str.h"
#include "channel/backend/store.h"
#include "channel/delivery.h"
#include "channel/gates.h"
#include "channel/listing.h"
#include "channel/shards.h"
#include "conda/package.h"

static bool adopt_tie(const struct delivery *delivery, struct set_package *tie, GError **error)
{
	g_autoptr(TempDir) scratch = temp_dir_new(NULL, error);
	g_autofree char *file = scratch ? channel_fetch(delivery->channel, delivery->label,
							tie->path, scratch, error)
					: NULL;
	struct package_record *record = file ? package_record_read(file, error) : NULL;

	if (!record)
		return false;
	package_record_unref(tie->listed);
	tie->listed = record;
	tie->is_adopted = true;
	set_package_take_bytes(tie, record->sha256, record->size);
	return true;
}

static bool find_file(const struct delivery *delivery, struct set_package *package, bool *present,
		      GError **error)
{
	struct store *store = delivery->channel->store;
	g_autofree char *key = channel_key(delivery->channel, delivery->label, package->path);
	g_autoptr(GError) cause = NULL;
	struct object_info info = { 0 };

	*present = store->ops->stat(store, key, &info, &cause);
	if (!*present)
		return error_is(cause, ERR_NOT_FOUND) || fail_with(error, &cause);
	g_autofree char *sha256 =
		*info.sha256 && info.size == package->record->size
			? g_strdup(info.sha256)
			: delivery_hash_stored(delivery, delivery->label, package, error);

	if (!sha256 || str_equal(sha256, package->record->sha256))
		return sha256 != NULL;
	return package->is_tie ? adopt_tie(delivery, package, error)
			       : fail_name_taken(package, store->backend.location, sha256, error);
}

/* The part of a delivery that lies in one subdir. */
struct part {
	const struct delivery *delivery;
	struct listing listing;
	GPtrArray *packages; /* borrowed */
};

typedef bool (*part_work)(struct part *part, void *data, GError **error);

static bool each_part(const struct delivery *delivery, bool backwards, part_work work, void *data,
		      GError **error)
{
	g_autoptr(GPtrArray) subdirs = order_subdirs(delivery->set);

	for (guint i = 0; i < subdirs->len; i++) {
		const char *subdir = subdirs->pdata[backwards ? subdirs->len - 1 - i : i];
		g_autoptr(GPtrArray) packages = g_ptr_array_new();
		struct part part = { delivery,
				     { delivery->channel, delivery->label, subdir },
				     packages };

		for (guint j = 0; j < delivery->set->packages->len; j++) {
			struct set_package *package = delivery->set->packages->pdata[j];

			if (path_within(package->path, subdir))
				g_ptr_array_add(packages, package);
		}
		if (!work(&part, data, error))
			return false;
	}
	return true;
}

static bool add_records(struct repodata *repodata, void *data, GError **error)
{
	const struct part *part = data;

	for (guint i = 0; i < part->packages->len; i++) {
		const struct set_package *package = part->packages->pdata[i];
		const char *file = set_package_file_name(package);
		g_autoptr(PackageRecord) listed = repodata_get(repodata, file);
		const char *sha256 = listed ? listed->sha256 : NULL;

		if (listed && !set_package_matches(package, listed))
			return fail_name_taken(package, part->listing.channel->backend->location,
					       sha256, error);
		if (!listed || (package->is_tie && !str_equal(sha256, package->record->sha256)))
			repodata_list(repodata, file, package->listed);
	}
	return true;
}

/* An index may send clients elsewhere for its packages, which at best is a mirror of this folder.
 */
static bool check_base_url(const struct part *part, const struct repodata *repodata,
			   const char *folder, GError **error)
{
	g_autofree char *base = repodata_base_url(repodata) ?: g_strdup("");
	g_autofree char *name = backend_name(part->listing.channel->backend, folder);
	g_autofree char *here = g_canonicalize_filename(folder, "/channel");
	g_autofree char *there = g_canonicalize_filename(base, here);

	if (*base == '/' || strstr(base, "://")) {
		report_warning("clients fetch the packages of %s from %s, which is not checked",
			       name, base);
	} else if (!str_equal(here, there)) {
		fail(error, ERR_FAILED, "clients would look for the packages of %s in %s", name,
		     base);
		return fail_hint(error, "move them beside the index and remove its info.base_url, "
					"or publish under another label");
	}
	return true;
}

static bool check_not_removed(const struct part *part, const struct repodata *repodata,
			      GError **error)
{
	g_autoptr(GPtrArray) removed = repodata_removed(repodata);

	for (guint i = 0; i < part->packages->len; i++) {
		const struct set_package *package = part->packages->pdata[i];

		if (!strings_contain(removed, set_package_file_name(package)))
			continue;
		fail(error, ERR_CONFLICT, "the index of %s has %s under \"removed\"",
		     part->listing.channel->backend->location, package->path);
		return fail_hint(error, "take it off that list, or build again with --build-num");
	}
	return true;
}

static bool survey_part(struct part *part, void *data, GError **error)
{
	g_autofree char *folder = listing_folder(&part->listing);
	g_autoptr(Repodata) repodata = listing_read(&part->listing, error);
	bool *done = data, present;

	if (!repodata || !shards_check(part->listing.channel->store, folder, error) ||
	    !check_base_url(part, repodata, folder, error) ||
	    !check_not_removed(part, repodata, error))
		return false;
	for (guint i = 0; i < part->packages->len; i++) {
		if (!find_file(part->delivery, part->packages->pdata[i], &present, error))
			return false;
		*done &= present;
	}
	if (!add_records(repodata, part, error))
		return false;
	*done &= !repodata_changed(repodata);
	return true;
}

static bool survey(const struct delivery *delivery, bool *done, GError **error)
{
	g_autofree char *noarch = channel_key(delivery->channel, delivery->label, "noarch/");

	*done = true;
	return shards_check(delivery->channel->store, noarch, error) &&
	       each_part(delivery, false, survey_part, done, error);
}

static bool upload_file(const struct delivery *delivery, struct set_package *package,
			GError **error)
{
	struct store *store = delivery->channel->store;
	g_autofree char *key = channel_key(delivery->channel, delivery->label, package->path);
	g_autoptr(GError) cause = NULL;
	bool present;

	if (!find_file(delivery, package, &present, error))
		return false;
	if (present)
		return true;
	struct write_options options = { WRITE_IF_ABSENT, .immutable = true,
					 .sha256 = package->record->sha256 };
	g_autoptr(Task) task = task_begin("upload %s", package->path);

	if (store->ops->upload(store, key, package->file, &options, task, &cause))
		return true;
	if (error_is(cause, ERR_CONFLICT) && !find_file(delivery, package, &present, error))
		return false;
	return present || fail_with(error, &cause);
}

static bool upload(const struct delivery *delivery, GError **error)
{
	return delivery_each(delivery, delivery->set->packages, upload_file, error);
}

static bool add_run_exports(struct repodata *repodata, void *data, GError **error G_GNUC_UNUSED)
{
	const struct part *part = data;

	for (guint i = 0; i < part->packages->len; i++) {
		const struct set_package *package = part->packages->pdata[i];

		if (!repodata_has(repodata, set_package_file_name(package)))
			repodata_set(repodata, set_package_file_name(package),
				     package->run_exports);
	}
	return true;
}

static bool list_part(struct part *part, void *data G_GNUC_UNUSED, GError **error)
{
	return listing_update_run_exports(&part->listing, add_run_exports, part, error) &&
	       listing_update(&part->listing, add_records, part, error);
}

static bool list(const struct delivery *delivery, GError **error)
{
	/* No client reads a channel that lacks this index. */
	struct listing noarch = { delivery->channel, delivery->label, "noarch" };

	return listing_create(&noarch, error) && each_part(delivery, false, list_part, NULL, error);
}

static bool drop_records(struct repodata *repodata, void *data, GError **error G_GNUC_UNUSED)
{
	const struct part *part = data;

	for (guint i = 0; i < part->packages->len; i++)
		repodata_set(repodata, set_package_file_name(part->packages->pdata[i]), NULL);
	return true;
}

static bool unlist_part(struct part *part, void *data G_GNUC_UNUSED, GError **error)
{
	return listing_update(&part->listing, drop_records, part, error) &&
	       listing_update_run_exports(&part->listing, drop_records, part, error);
}

static bool unlist(const struct delivery *delivery, GError **error)
{
	return each_part(delivery, true, unlist_part, NULL, error);
}

static bool erase_file(const struct delivery *delivery, struct set_package *package, GError **error)
{
	struct store *store = delivery->channel->store;
	g_autofree char *key = channel_key(delivery->channel, delivery->label, package->path);

	return store->ops->remove(store, key, error);
}

static bool erase(const struct delivery *delivery, GError **error)
{
	return delivery_each(delivery, delivery->set->packages, erase_file, error);
}

static bool check_index(struct part *part, void *data G_GNUC_UNUSED, GError **error)
{
	g_autofree char *folder = listing_folder(&part->listing);
	g_autoptr(Repodata) repodata = listing_read(&part->listing, error);

	return repodata && shards_check(part->listing.channel->store, folder, error);
}

static bool check_unlist(const struct delivery *delivery, GError **error)
{
	return each_part(delivery, false, check_index, NULL, error);
}

static bool check_file(const struct delivery *delivery, struct set_package *package, GError **error)
{
	struct store *store = delivery->channel->store;
	g_autofree char *key = channel_key(delivery->channel, delivery->label, package->path);
	struct object_info info = { 0 };

	if (!store->ops->stat(store, key, &info, error))
		return fail_context(error, "%s is listed, but not there", package->path);
	return info.size == package->record->size ||
	       fail(error, ERR_FAILED, "%s/%s has %llu bytes, not %llu", store->backend.location,
		    key, (unsigned long long)info.size, (unsigned long long)package->record->size);
}

static bool read_back(const struct delivery *delivery, double timeout_s G_GNUC_UNUSED,
		      GError **error)
{
	g_autofree char *place = channel_describe(delivery->channel, delivery->label);
	g_autoptr(GPtrArray) absent = delivery_find_unlisted(delivery, place, error);

	if (absent && absent->len) {
		fail_unlisted(place, absent, error);
		return fail_hint(error, "run the same command again to finish");
	}
	return absent && delivery_each(delivery, delivery->set->packages, check_file, error);
}

const struct delivery_method delivery_to_store = {
	.survey = survey,
	.upload = upload,
	.list = list,
	.read_back = read_back,
	.check_unlist = check_unlist,
	.unlist = unlist,
	.erase = erase,
};
