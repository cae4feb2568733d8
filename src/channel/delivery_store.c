/* A directory or bucket: its files are created, and never replaced. */
#include "base/fs.h"
#include "base/str.h"
#include "channel/backend/store.h"
#include "channel/delivery.h"
#include "channel/gates.h"
#include "channel/index_swap.h"
#include "channel/listing.h"
#include "channel/shards.h"
#include "channel/stored_wheels.h"
#include "conda/package.h"
#include "conda/wheel.h"

#define WHEELS_OF(delivery)                                                                        \
	(&(struct listing){ (delivery)->channel, (delivery)->label, WHEEL_SUBDIR })

static struct package_record *read_stored(const struct delivery *delivery,
					  const struct set_package *package, GError **error)
{
	g_autoptr(TempDir) scratch = temp_dir_new(NULL, error);
	g_autofree char *file = scratch ? channel_fetch(delivery->channel, delivery->label,
							package->path, scratch, error)
					: NULL;

	if (!file)
		return NULL;
	return package->is_wheel ? wheel_record_read(file, error)
				 : package_record_read(file, error);
}

static bool adopt_tie(const struct delivery *delivery, struct set_package *tie, GError **error)
{
	struct package_record *record = read_stored(delivery, tie, error);

	if (!record)
		return false;
	package_record_unref(tie->listed);
	tie->listed = record;
	tie->is_adopted = true;
	set_package_take_bytes(tie, record->sha256, record->size);
	return true;
}

static bool stat_file(const struct delivery *delivery, const struct set_package *package,
		      struct object_info *info, bool *present, GError **error)
{
	struct store *store = delivery->channel->store;
	g_autofree char *key = channel_key(delivery->channel, delivery->label, package->path);
	g_autoptr(GError) cause = NULL;

	*present = store->ops->stat(store, key, info, &cause);
	return *present || error_is(cause, ERR_NOT_FOUND) || fail_with(error, &cause);
}

static bool has(const struct delivery *delivery, const struct set_package *package, bool *present,
		GError **error)
{
	struct object_info info = { 0 };

	if (!stat_file(delivery, package, &info, present, error))
		return false;
	*present = *present && delivery_could_be(package, &info);
	return true;
}

/* A file is read only if the store does not know its hash. Any copy of a tie will do. */
static bool is_intact(const struct delivery *delivery, const struct set_package *package,
		      bool *intact, GError **error)
{
	struct object_info info = { 0 };
	g_autoptr(GError) cause = NULL;

	if (!stat_file(delivery, package, &info, intact, error))
		return false;
	*intact = *intact && delivery_could_be(package, &info);
	if (!*intact || *info.sha256)
		return true;
	g_autoptr(PackageRecord) record = read_stored(delivery, package, &cause);

	*intact = set_package_matches(package, record);
	return record || error_is(cause, ERR_INVALID) || fail_with(error, &cause);
}

/* Like `has`, but a file that is there must have our bytes, or be a tie that we can adopt. */
static bool find_file(const struct delivery *delivery, struct set_package *package, bool *present,
		      GError **error)
{
	struct object_info info = { 0 };

	if (!stat_file(delivery, package, &info, present, error))
		return false;
	if (!*present)
		return true;
	g_autofree char *sha256 =
		*info.sha256 && info.size == package->record->size
			? g_strdup(info.sha256)
			: delivery_hash_stored(delivery, delivery->label, package, error);

	if (!sha256 || str_equal(sha256, package->record->sha256))
		return sha256 != NULL;
	return package->is_tie ? adopt_tie(delivery, package, error)
			       : fail_name_taken(package, delivery->channel->backend->location,
						 sha256, error);
}

/* The part of a delivery that lies in one subdir, and that subdir's index. */
struct part {
	const struct delivery *delivery;
	struct listing listing;
	GPtrArray *packages; /* borrowed */
	struct repodata *repodata;
};

typedef bool (*part_work)(const struct part *part, GError **error);

/* It fails if an index could not be changed. `work` may be NULL. */
static bool each_part(const struct delivery *delivery, part_work work, GError **error)
{
	g_autoptr(GPtrArray) subdirs = strings_new();

	strings_add(subdirs, "noarch");
	set_add_subdirs(delivery->set, subdirs);
	for (guint i = 0; i < subdirs->len; i++) {
		struct listing listing = { delivery->channel, delivery->label, subdirs->pdata[i] };
		g_autofree char *folder = listing_folder(&listing);
		g_autoptr(Repodata) repodata = listing_read(&listing, error);
		g_autoptr(GPtrArray) packages = g_ptr_array_new();

		if (!repodata || !shards_check(delivery->channel->store, folder, error))
			return false;
		for (guint j = 0; j < delivery->set->packages->len; j++) {
			struct set_package *package = delivery->set->packages->pdata[j];

			if (path_within(package->path, listing.subdir))
				g_ptr_array_add(packages, package);
		}
		if (work && packages->len &&
		    !work(&(struct part){ delivery, listing, packages, repodata }, error))
			return false;
	}
	return true;
}

/* An index may send clients elsewhere for its packages, which at best is a mirror of this folder.
 */
static bool check_base_url(const struct part *part, GError **error)
{
	g_autofree char *folder = listing_folder(&part->listing);
	g_autofree char *base = repodata_base_url(part->repodata) ?: g_strdup("");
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

static bool check_not_removed(const struct part *part, GError **error)
{
	g_autoptr(GPtrArray) removed = repodata_removed(part->repodata);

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

/* A tie is not adopted yet: a prune may be about to delete it. */
static bool survey_package(const struct part *part, struct set_package *package, GError **error)
{
	g_autoptr(PackageRecord) listed =
		repodata_get(part->repodata, set_package_file_name(package));
	g_autoptr(GError) cause = NULL;
	bool present = false;

	if (package->is_tie)
		has(part->delivery, package, &present, &cause);
	else
		find_file(part->delivery, package, &present, &cause);
	if (cause && !error_is(cause, ERR_NOT_FOUND))
		return fail_with(error, &cause);
	if (listed && !set_package_matches(package, listed))
		return fail_name_taken(package, part->listing.channel->backend->location,
				       listed->sha256, error);
	package->is_visible = listed && present && !cause;
	return true;
}

static bool survey_part(const struct part *part, GError **error)
{
	if (!check_base_url(part, error) || !check_not_removed(part, error))
		return false;
	for (guint i = 0; i < part->packages->len; i++)
		if (!survey_package(part, part->packages->pdata[i], error))
			return false;
	return true;
}

static bool survey_wheel(const struct delivery *delivery, struct set_package *package,
			 GError **error)
{
	g_autoptr(GError) cause = NULL;
	bool present = false, is_offered;

	if (!package->is_wheel)
		return true;
	if (!find_file(delivery, package, &present, &cause) && !error_is(cause, ERR_NOT_FOUND))
		return fail_with(error, &cause);
	if (!stored_wheel_is_offered(WHEELS_OF(delivery), package, &is_offered, error))
		return false;
	package->is_visible = is_offered && present && !cause;
	return true;
}

static bool survey(const struct delivery *delivery, bool *done, GError **error)
{
	const GPtrArray *packages = delivery->set->packages;

	if (!each_part(delivery, survey_part, error) ||
	    !delivery_each(delivery, packages, survey_wheel, error))
		return false;
	*done = true;
	for (guint i = 0; i < packages->len; i++)
		*done &= ((const struct set_package *)packages->pdata[i])->is_visible;
	return true;
}

static bool check_unlist(const struct delivery *delivery, GError **error)
{
	return each_part(delivery, NULL, error);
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
	return present || fail_with(error, &cause) || fail_upload(package, error);
}

static bool upload_package(const struct delivery *delivery, struct set_package *package,
			   GError **error)
{
	return upload_file(delivery, package, error) &&
	       (!package->is_wheel || stored_wheel_describe(WHEELS_OF(delivery), package, error) ||
		fail_upload(package, error));
}

static bool upload(const struct delivery *delivery, GError **error)
{
	return delivery_each(delivery, delivery->set->packages, upload_package, error);
}

static bool check_file(const struct delivery *delivery, struct set_package *package, GError **error)
{
	bool present;

	return has(delivery, package, &present, error) &&
	       (present || fail(error, ERR_FAILED,
				"%s is listed, but its file is missing or damaged", package->path));
}

static bool add_unlisted_wheels(const struct delivery *delivery, GPtrArray *absent, GError **error)
{
	for (guint i = 0; i < delivery->set->packages->len; i++) {
		const struct set_package *package = delivery->set->packages->pdata[i];
		bool is_offered = true;

		if (package->is_wheel &&
		    !stored_wheel_is_offered(WHEELS_OF(delivery), package, &is_offered, error))
			return false;
		if (!is_offered)
			strings_add(absent, package->path);
	}
	return true;
}

static bool read_back(const struct delivery *delivery, double timeout_s G_GNUC_UNUSED,
		      GError **error)
{
	g_autofree char *place = channel_describe(delivery->channel, delivery->label);
	g_autoptr(GPtrArray) absent = delivery_find_unlisted(delivery, place, error);

	if (!absent || !add_unlisted_wheels(delivery, absent, error))
		return false;
	if (absent->len)
		return fail_unlisted(place, absent, error);
	return delivery_each(delivery, delivery->set->packages, check_file, error);
}

static bool erase_file(const struct delivery *delivery, struct set_package *package, GError **error)
{
	g_autofree char *key = channel_key(delivery->channel, delivery->label, package->path);
	g_autofree char *metadata =
		package->is_wheel ? stored_wheel_metadata_key(WHEELS_OF(delivery),
							      set_package_file_name(package))
				  : NULL;
	struct store *store = delivery->channel->store;

	return store_remove(store, key, delivery->deadline, error) &&
	       (!metadata || store_remove(store, metadata, delivery->deadline, error));
}

static bool erase(const struct delivery *delivery, GError **error)
{
	return delivery_each(delivery, delivery->set->packages, erase_file, error);
}

const struct delivery_method delivery_to_store = {
	.survey = survey,
	.check_unlist = check_unlist,
	.is_intact = is_intact,
	.upload = upload,
	.align = index_swap_all,
	.show = read_back,
	.erase = erase,
	.can_hide = true,
};
