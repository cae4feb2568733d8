#include "channel/supply.h"

#include "base/str.h"
#include "channel/attachments.h"
#include "channel/erasure.h"
#include "channel/signatures.h"

#define NAMES_SHOWN 10

static bool can_be_finished(GError **error)
{
	return error && !error_is(*error, ERR_CANCELLED) && !error_is(*error, ERR_CONFLICT);
}

bool fail_unfinished(GError **error)
{
	return can_be_finished(error) &&
	       fail_hint(error, "run the same command again to finish the job");
}

static bool fail_in_part(const struct delivery *delivery, GError **error)
{
	const struct set *set = delivery->set;
	g_autofree char *place = channel_describe(delivery->channel, delivery->label);
	g_autoptr(GPtrArray) visible = strings_new();

	for (guint i = 0; i < set->packages->len; i++) {
		const struct set_package *package = set->packages->pdata[i];

		if (package->is_visible)
			strings_add(visible, package->path);
	}
	guint count = visible->len;

	if (strings_keep_first(visible, NAMES_SHOWN))
		strings_add(visible, "...");
	g_autofree char *names = strings_join(visible, ", ");

	if (count)
		fail_hint(error, "%u of %u files of set %s can already be seen on %s: %s", count,
			  set->packages->len, set->id, place, names);
	else
		fail_hint(error, "nothing of set %s can be seen on %s yet", set->id, place);
	return fail_unfinished(error);
}

bool fail_after_supply(const struct supply *supply, GError **error)
{
	const struct delivery *delivery = &supply->delivery;
	bool done;

	if (!can_be_finished(error))
		return false;
	if (delivery->channel->method->survey(delivery, &done, NULL))
		return fail_in_part(delivery, error);
	fail_hint(error, "all files of set %s are uploaded, and some may be listed",
		  delivery->set->id);
	return fail_unfinished(error);
}

bool supply_packages(const struct supply *supply, GError **error)
{
	const struct delivery *delivery = &supply->delivery;

	return (delivery->channel->method->upload(delivery, error) &&
		(!delivery->channel->records || signatures_write(delivery, supply->key, error))) ||
	       fail_in_part(delivery, error);
}

struct receipt {
	const struct delivery *delivery;
	int64_t revision; /* of the entry, when the upload began */
};

/* An entry that has changed meanwhile may have lost files behind our back. */
static bool note_upload(struct ledger *ledger, void *data, GError **error G_GNUC_UNUSED)
{
	const struct receipt *receipt = data;
	const struct delivery *delivery = receipt->delivery;
	struct ledger_entry *entry = ledger_find(ledger, delivery->label, delivery->set->id);

	if (entry && !(STATE_BIT(entry->state) & STATES_KEPT))
		ledger_entry_set_state(entry,
				       ENTRY_PRUNING); /* again, for what we have put there */
	else if (entry && entry->is_uploading && entry->revision == receipt->revision)
		ledger_entry_set_uploaded(entry, delivery->set);
	return true;
}

static bool supply_entry(const struct supply *supply, const struct ledger_entry *entry,
			 GError **error)
{
	const struct delivery *delivery = &supply->delivery;

	if (!entry || entry->state == ENTRY_PUBLISHED)
		return supply_packages(supply, error);
	if (!erasure_outlast(delivery->channel, entry->erase_until, error) ||
	    !attachments_upload(delivery->channel->record_store, delivery->set, supply->attachments,
				error))
		return fail_in_part(delivery, error);
	return supply_packages(supply, error);
}

bool supply_set(const struct supply *supply, struct ledger **ledger, GError **error)
{
	const struct delivery *delivery = &supply->delivery;
	const struct ledger_entry *entry = ledger_find(*ledger, delivery->label, delivery->set->id);

	do {
		struct receipt receipt = { delivery, entry ? entry->revision : 0 };

		if (!supply_entry(supply, entry, error))
			return false;
		ledger_free(*ledger);
		*ledger = ledger_update(delivery->channel, note_upload, &receipt, error);
		if (!*ledger)
			return fail_in_part(delivery, error);
		entry = ledger_find(*ledger, delivery->label, delivery->set->id);
	} while (entry && entry->state == ENTRY_PUBLISHING && entry->is_uploading);
	return true;
}
