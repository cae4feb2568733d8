/*
 * Hosted services. Where there are labels, a set is gathered under one of its own and then moved
 * in one request. Elsewhere its files go up one by one, dependencies first.
 */
#include "base/cancel.h"
#include "base/str.h"
#include "channel/delivery.h"
#include "channel/gates.h"
#include "channel/ledger_query.h"

#define GATHERING_PREFIX "pkgtool-staging-"
#define POLL_FIRST_S 0.1
#define POLL_LONGEST_S 15

static struct service_package describe(const struct set_package *package)
{
	return (struct service_package){ package->record->name, package->record->version,
					 package->path, package->file, package->listed };
}

/* *labels is NULL if the service lacks the file. `info` may be NULL. */
static bool find_labels(const struct delivery *delivery, const struct set_package *package,
			GPtrArray **labels, struct object_info *info, GError **error)
{
	struct service *service = delivery->channel->service;
	struct service_package wanted = describe(package);
	g_autoptr(GError) cause = NULL;
	struct service_file found = { 0 };

	*labels = NULL;
	if (!service->ops->find(service, &wanted, &found, &cause))
		return error_is(cause, ERR_NOT_FOUND) || fail_with(error, &cause);
	*labels = found.labels ?: strings_new();
	if (!delivery->channel->has_labels)
		strings_add(*labels, delivery->label);
	if (info)
		*info = found.object;
	return true;
}

/* Like find_labels, but a file that is there must be ours. */
static bool find_ours(const struct delivery *delivery, struct set_package *package,
		      GPtrArray **labels, GError **error)
{
	struct object_info info = { 0 };

	if (!find_labels(delivery, package, labels, &info, error))
		return false;
	/* A file with no label cannot be downloaded. It is checked once it has been given one. */
	if (!*labels || (!*info.sha256 && !(*labels)->len))
		return true;
	g_autofree char *sha256 =
		*info.sha256 ? g_strdup(info.sha256)
			     : delivery_hash_stored(delivery, (*labels)->pdata[0], package, error);

	if (sha256 && package->is_tie)
		set_package_take_bytes(package, sha256, package->record->size);
	return sha256 &&
	       (str_equal(sha256, package->record->sha256) ||
		fail_name_taken(package, delivery->channel->backend->location, sha256, error));
}

static bool survey(const struct delivery *delivery, bool *done, GError **error)
{
	*done = true;
	for (guint i = 0; i < delivery->set->packages->len; i++) {
		struct set_package *package = delivery->set->packages->pdata[i];
		g_autoptr(GPtrArray) labels = NULL;

		if (!find_ours(delivery, package, &labels, error))
			return false;
		package->is_visible = labels && strings_contain(labels, delivery->label);
		*done &= package->is_visible;
	}
	return true;
}

static bool is_intact(const struct delivery *delivery, const struct set_package *package,
		      bool *intact, GError **error)
{
	g_autoptr(GPtrArray) labels = NULL;
	struct object_info info = { 0 };

	if (!find_labels(delivery, package, &labels, &info, error))
		return false;
	*intact = labels && strings_contain(labels, delivery->label) &&
		  delivery_could_be(package, &info);
	return true;
}

/*
 * A name that turns out to be taken must hold our bytes. If the file cannot be found yet, reading
 * the index back checks it.
 */
static bool upload(const struct delivery *delivery, struct set_package *package, const char *label,
		   GError **error)
{
	struct service *service = delivery->channel->service;
	struct service_package upload = describe(package);
	g_autoptr(GPtrArray) labels = NULL;
	g_autoptr(GError) cause = NULL;

	if (!package->file)
		return fail(error, ERR_FAILED, "%s is no longer in %s", package->path,
			    service->backend.location);
	g_autoptr(Task) task = task_begin("upload %s", package->path);

	if (service->ops->add(service, &upload, label, task, &cause))
		return true;
	if (error_is(cause, ERR_CONFLICT))
		return find_ours(delivery, package, &labels, error);
	fail_with(error, &cause);
	return fail_upload(package, error);
}

static bool each_in_order(const struct delivery *delivery, bool backwards, package_work work,
			  GError **error)
{
	g_autoptr(GPtrArray) waves = order_waves(delivery->set);

	for (guint i = 0; i < waves->len; i++)
		if (!delivery_each(delivery, waves->pdata[backwards ? waves->len - 1 - i : i], work,
				   error))
			return false;
	return true;
}

/* A service cannot be told of a deadline, so all that we can do is not to start late. */
static bool check_deadline(const struct delivery *delivery, GError **error)
{
	struct store *records = delivery->channel->record_store;
	int64_t now = 0;

	return !delivery->deadline ||
	       (records->ops->clock(records, &now, error) &&
		(now < delivery->deadline ||
		 fail(error, ERR_BUSY, "the time for deleting has run out")));
}

static bool erase_file(const struct delivery *delivery, struct set_package *package, GError **error)
{
	struct service *service = delivery->channel->service;
	struct service_package unwanted = describe(package);

	return check_deadline(delivery, error) && service->ops->erase(service, &unwanted, error);
}

/* A name is taken as long as the index lists it, even if its file cannot be fetched. */
static bool survey_with_index(const struct delivery *delivery, bool *done, GError **error)
{
	g_autoptr(GPtrArray) absent =
		delivery_find_unlisted(delivery, delivery->channel->backend->location, error);

	return absent && survey(delivery, done, error);
}

static bool add_if_absent(const struct delivery *delivery, struct set_package *package,
			  GError **error)
{
	g_autoptr(GPtrArray) labels = NULL;

	if (!find_ours(delivery, package, &labels, error) ||
	    !(labels || upload(delivery, package, NULL, error)))
		return false;
	package->is_visible = true;
	return true;
}

static bool add_in_order(const struct delivery *delivery, GError **error)
{
	return each_in_order(delivery, false, add_if_absent, error);
}

static bool erase_in_order(const struct delivery *delivery, GError **error)
{
	return each_in_order(delivery, true, erase_file, error);
}

static bool wait_for_index(const struct delivery *delivery, double timeout_s, GError **error)
{
	g_autofree char *place = channel_describe(delivery->channel, delivery->label);

	G_GNUC_UNUSED g_autoptr(Task) task = task_begin("wait for the index of %s", place);
	gint64 start = g_get_monotonic_time();
	double pause_s = POLL_FIRST_S;

	for (;;) {
		g_autoptr(GPtrArray) absent = delivery_find_unlisted(delivery, place, error);
		double left_s = timeout_s - seconds_since(start);

		if (!absent || !absent->len)
			return absent != NULL;
		if (left_s <= 0) {
			fail_unlisted(place, absent, error);
			return fail_hint(error, "--index-timeout gives the service longer");
		}
		if (!cancel_sleep(MIN(pause_s, left_s), error))
			return false;
		pause_s = MIN(pause_s * 2, POLL_LONGEST_S);
	}
}

static char *gathering_label(const struct delivery *delivery)
{
	return g_strconcat(GATHERING_PREFIX, delivery->set->id, NULL);
}

static bool set_label(const struct delivery *delivery, const struct set_package *package,
		      const char *label, bool present, GError **error)
{
	struct service *service = delivery->channel->service;
	struct service_package labelled = describe(package);

	return service->ops->set_label(service, &labelled, label, present, error);
}

static bool gather_file(const struct delivery *delivery, struct set_package *package,
			GError **error)
{
	g_autofree char *gathering = gathering_label(delivery);
	g_autoptr(GPtrArray) before = NULL;
	g_autoptr(GPtrArray) after = NULL;

	if (!find_ours(delivery, package, &before, error))
		return false;
	if (before &&
	    (strings_contain(before, delivery->label) || strings_contain(before, gathering)))
		return true;
	if (before ? !set_label(delivery, package, gathering, true, error)
		   : !upload(delivery, package, gathering, error))
		return false;
	if (!find_ours(delivery, package, &after, error))
		return false;
	if (!after)
		return fail(error, ERR_FAILED, "%s accepted %s, but does not have it",
			    delivery->channel->backend->location, package->path);
	/* Another publisher may have been first with the same bytes. */
	return strings_contain(after, gathering) ||
	       set_label(delivery, package, gathering, true, error);
}

static bool gather(const struct delivery *delivery, GError **error)
{
	return delivery_each(delivery, delivery->set->packages, gather_file, error);
}

static bool remove_label(const struct delivery *delivery, const struct set_package *package,
			 const char *label, GError **error)
{
	g_autoptr(GPtrArray) labels = NULL;

	return find_labels(delivery, package, &labels, NULL, error) &&
	       (!labels || !strings_contain(labels, label) ||
		set_label(delivery, package, label, false, error));
}

static bool release_file(const struct delivery *delivery, struct set_package *package,
			 GError **error)
{
	g_autofree char *gathering = gathering_label(delivery);

	return remove_label(delivery, package, gathering, error);
}

/* A late request may have taken the label from a file, so what lacks it is gathered again. */
static bool show_gathered(const struct delivery *delivery, double timeout_s, GError **error)
{
	struct service *service = delivery->channel->service;
	g_autofree char *gathering = gathering_label(delivery);
	bool done;

	return survey(delivery, &done, error) &&
	       (done || (gather(delivery, error) &&
			 service->ops->copy_label(service, gathering, delivery->label, error))) &&
	       wait_for_index(delivery, timeout_s, error) &&
	       delivery_each(delivery, delivery->set->packages, release_file, error);
}

static bool unlist_file(const struct delivery *delivery, struct set_package *package,
			GError **error)
{
	return remove_label(delivery, package, delivery->label, error);
}

/* Deleting takes a file from every label, also from one that someone gave it by other means. */
static bool erase_unlabelled(const struct delivery *delivery, struct set_package *package,
			     GError **error)
{
	g_autoptr(GPtrArray) labels = NULL;

	if (!find_labels(delivery, package, &labels, NULL, error))
		return false;
	for (guint i = 0; labels && i < labels->len; i++)
		if (!g_str_has_prefix(labels->pdata[i], GATHERING_PREFIX))
			return true;
	return !labels || erase_file(delivery, package, error);
}

static bool erase(const struct delivery *delivery, GError **error)
{
	return each_in_order(delivery, true, erase_unlabelled, error);
}

/* The packages of the round's open entries that no set wants listed. They are borrowed. */
static GPtrArray *find_leaving(const struct round *round)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	GPtrArray *leaving = g_ptr_array_new();

	for (guint i = 0; i < round->open->len; i++) {
		const struct ledger_entry *entry = round->open->pdata[i];

		for (guint j = 0; j < entry->set->packages->len; j++) {
			struct set_package *package = entry->set->packages->pdata[j];

			if (!holdings_need(round->holdings, STATES_LISTED, package) &&
			    g_hash_table_add(seen, package->path))
				g_ptr_array_add(leaving, package);
		}
	}
	return leaving;
}

/* Gives each leaving package its listed record, and notes the ties that all others need. */
static bool read_subdir(const struct round *round, const char *subdir, const GPtrArray *leaving,
			GHashTable *ties, GError **error)
{
	struct listing listing = { round->channel, round->label, subdir };
	g_autoptr(Repodata) repodata = listing_read_as_client(&listing, error);

	if (!repodata)
		return false;
	for (guint i = 0; i < leaving->len; i++) {
		struct set_package *package = leaving->pdata[i];
		const char *file = path_within(package->path, subdir);

		if (!file)
			continue;
		package_record_unref(package->listed);
		package->listed = repodata_get(repodata, file);
		if (set_package_matches(package, package->listed))
			repodata_set(repodata, file, NULL);
	}
	ties_add_needed(ties, repodata, NULL);
	return true;
}

/*
 * Someone may have put other bytes under one of our names by other means, or a package that needs
 * one of our ties. Returns the rest of `leaving`.
 */
static GPtrArray *spare_foreign(struct round *round, const GPtrArray *leaving, GError **error)
{
	g_autoptr(GPtrArray) subdirs = ledger_subdirs(round->ledger, round->label);
	g_autoptr(GHashTable) ties = string_set_new();

	for (guint i = 0; leaving->len && i < subdirs->len; i++)
		if (!read_subdir(round, subdirs->pdata[i], leaving, ties, error))
			return NULL;
	GPtrArray *ours = g_ptr_array_new();

	for (guint i = 0; i < leaving->len; i++) {
		struct set_package *package = leaving->pdata[i];

		if (package->is_tie
			    ? ties_contain(ties, package)
			    : package->listed && !set_package_matches(package, package->listed))
			g_hash_table_add(round->spared, g_strdup(package->path));
		else
			g_ptr_array_add(ours, package);
	}
	return ours;
}

static bool hide_leaving(struct round *round, GError **error)
{
	g_autoptr(GPtrArray) leaving = find_leaving(round);
	g_autoptr(GPtrArray) ours = spare_foreign(round, leaving, error);
	struct delivery delivery = { round->channel, round->label,
				     &(struct set){ .packages = ours } };

	return ours && (!round->channel->method->can_hide ||
			each_in_order(&delivery, true, unlist_file, error));
}

/* Nobody waits for the index on behalf of another command: a set that it lacks stays open. */
static bool align(struct round *round, GError **error)
{
	const struct set *own = round_is_own(round) ? round->errand->set : NULL;

	if (!hide_leaving(round, error))
		return false;
	for (guint i = round->open->len; i-- > 0;) {
		const struct ledger_entry *entry = round->open->pdata[i];
		struct delivery delivery = { round->channel, round->label, entry->set };

		if (ledger_entry_is_shown(entry) && !(own && str_equal(own->id, entry->set->id)) &&
		    !round->channel->method->show(&delivery, 0, NULL))
			g_ptr_array_remove_index(round->open, i);
	}
	return cancel_check(error);
}

const struct delivery_method delivery_in_order = {
	.survey = survey_with_index,
	.is_intact = is_intact,
	.upload = add_in_order,
	.align = align,
	.show = wait_for_index,
	.erase = erase_in_order,
};

const struct delivery_method delivery_by_label = {
	.survey = survey,
	.is_intact = is_intact,
	.upload = gather,
	.align = align,
	.show = show_gathered,
	.erase = erase,
	.can_hide = true,
	.relabels = true,
};
