#include "channel/publish.h"

#include "base/cancel.h"
#include "base/fs.h"
#include "base/parallel.h"
#include "base/str.h"
#include "channel/attachments.h"
#include "channel/backend/store.h"
#include "channel/delivery.h"
#include "channel/gates.h"
#include "channel/ledger.h"
#include "channel/ledger_query.h"
#include "channel/page.h"
#include "channel/set_files.h"
#include "channel/signatures.h"

/* Where there is no lock, a removal that began this long ago is taken to have been killed. */
#define REMOVAL_PATIENCE_S 60

typedef struct publication {
	struct delivery delivery;
	const struct publish_options *options;
	struct sign_key *key;
	struct text_map *attachments; /* see attachments_find */
	bool recorded;                /* the ledger has nothing more to learn */
	bool must_wait;
} Publication;

static void publication_clear(struct publication *publication)
{
	g_clear_pointer(&publication->key, sign_key_free);
	text_map_free(publication->attachments);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Publication, publication_clear)

static bool load_options(const struct channel *channel, const struct publish_options *options,
			 struct sign_key **key, GError **error)
{
	if (!channel_check_new_label(channel, options->label, error) ||
	    !channel_need_writable(channel, error))
		return false;
	if (!options->sign_key)
		return true;
	if (!channel_need_ledger(channel, error))
		return fail_context(error, "signatures are kept with the ledger");
	*key = sign_key_load_private(options->sign_key, error);
	return *key != NULL;
}

bool publish_check_options(const struct channel *channel, const struct publish_options *options,
			   GError **error)
{
	g_autoptr(SignKey) key = NULL;

	return load_options(channel, options, &key, error);
}

static bool is_restoring(const struct publication *publication, const struct ledger *ledger)
{
	const struct ledger_entry *origin = publication->options->origin;

	return origin && ledger_entry_is_on(ledger, origin, publication->delivery.label);
}

static bool fail_removed(const struct ledger_entry *entry, GError **error)
{
	if (entry->state == ENTRY_PRUNING) {
		fail(error, ERR_FAILED, "set %s is being pruned from %s", entry->set->id,
		     entry->label);
		return fail_hint(error,
				 "let `pkgtool prune` finish, or run it again, and then retry");
	}
	fail(error, ERR_FAILED, "set %s was withdrawn from %s: %s", entry->set->id, entry->label,
	     entry->reason ?: "");
	return fail_hint(error, "`pkgtool withdraw %s --undo` lists it again", entry->set->id);
}

/* A set that passed the gates once is not judged again: what it began must be finished. */
static bool admit(const struct publication *publication, const struct ledger *ledger,
		  GError **error)
{
	const struct delivery *delivery = &publication->delivery;
	const struct ledger_entry *entry = ledger_find(ledger, delivery->label, delivery->set->id);
	unsigned finishable = is_restoring(publication, ledger) ? STATES_KEPT : STATES_LISTED;

	if (entry && (STATE_BIT(entry->state) & finishable))
		return true;
	if (entry && entry->state != ENTRY_PRUNED)
		return fail_removed(entry, error);
	return gates_check_names(ledger, delivery->set, error) &&
	       gates_check(ledger, delivery->set, delivery->label, publication->options->open_gates,
			   error);
}

/* Loose files that came with some set before do not become a second one. */
static bool is_recorded(const struct delivery *delivery, const struct ledger *ledger)
{
	const struct ledger_entry *entry = ledger_find(ledger, delivery->label, delivery->set->id);

	if (entry || delivery->set->series)
		return entry && entry->state == ENTRY_PUBLISHED;
	for (guint i = 0; i < delivery->set->packages->len; i++) {
		const struct set_package *package = delivery->set->packages->pdata[i];

		if (!ledger_needs(ledger, delivery->label, STATE_BIT(ENTRY_PUBLISHED), package))
			return false;
	}
	return true;
}

static bool share_a_file(const struct set *a, const struct set *b)
{
	for (guint i = 0; i < a->packages->len; i++)
		if (set_find(b, ((const struct set_package *)a->packages->pdata[i])->path))
			return true;
	return false;
}

/* With no lock, a tie that is being removed could vanish just after we had found it in place. */
static bool removal_is_under_way(const struct delivery *delivery, const struct ledger *ledger)
{
	int64_t now = g_get_real_time() / G_USEC_PER_SEC;

	if (delivery->channel->record_store->ops->lock)
		return false;
	for (guint i = 0; i < ledger->entries->len; i++) {
		const struct ledger_entry *entry = ledger->entries->pdata[i];

		if ((entry->state == ENTRY_PRUNING || entry->state == ENTRY_WITHDRAWING) &&
		    ABS(now - entry->changed_at) <= REMOVAL_PATIENCE_S &&
		    !str_equal(entry->set->id, delivery->set->id) &&
		    share_a_file(entry->set, delivery->set))
			return true;
	}
	return false;
}

static bool claim_names(struct ledger *ledger, void *data, GError **error)
{
	struct publication *publication = data;
	const struct delivery *delivery = &publication->delivery;
	const struct ledger_entry *origin = publication->options->origin;
	struct ledger_entry *entry = ledger_find(ledger, delivery->label, delivery->set->id);
	g_autoptr(GPtrArray) links = attachments_to_link(publication->attachments);

	if (!admit(publication, ledger, error))
		return false;
	publication->recorded = is_recorded(delivery, ledger);
	publication->must_wait = removal_is_under_way(delivery, ledger);
	if (publication->recorded || publication->must_wait)
		return true;
	if (!entry || entry->state == ENTRY_PRUNED)
		entry = ledger_append(ledger, delivery->set, delivery->label, error);
	if (!entry)
		return false;
	ledger_entry_set_attachments(entry, origin ? origin->attachments : links);
	ledger_entry_set_reason(entry, NULL);
	ledger_entry_set_state(entry, ENTRY_PUBLISHING);
	return true;
}

static bool record_start(struct publication *publication, GError **error)
{
	const struct channel *channel = publication->delivery.channel;
	g_autoptr(Task) task = NULL;

	publication->attachments = attachments_find(publication->delivery.set, error);
	while (publication->attachments &&
	       ledger_update(channel, claim_names, publication, error)) {
		if (!publication->must_wait)
			return publication->recorded ||
			       attachments_upload(channel->record_store, publication->delivery.set,
						  publication->attachments, error);
		task = task ?: task_begin("wait for a removal that touches the same files");
		if (!cancel_sleep(0.5, error))
			break;
	}
	return false;
}

static bool record_end(const struct delivery *delivery, GError **error)
{
	g_autoptr(GPtrArray) ids = strings_new();

	strings_add(ids, delivery->set->id);
	return ledger_advance(delivery->channel, delivery->label, ids, ENTRY_PUBLISHING,
			      ENTRY_PUBLISHED, error);
}

static bool sign(const struct publication *publication, GError **error)
{
	const struct ledger_entry *origin = publication->options->origin;

	if (publication->key)
		return signatures_write(&publication->delivery, publication->key, error);
	return !origin || signatures_copy(&publication->delivery, origin->label, error);
}

static bool deliver(const struct publication *publication, GError **error)
{
	const struct delivery *delivery = &publication->delivery;
	const struct delivery_method *method = delivery->channel->method;

	return (!method->upload || method->upload(delivery, error)) && sign(publication, error) &&
	       method->list(delivery, error) &&
	       method->read_back(delivery, publication->options->index_timeout_s, error) &&
	       (!method->tidy || method->tidy(delivery, error));
}

/* Every step runs each time, and finds out for itself whether an earlier run got that far. */
static bool carry_out(struct publication *publication, GError **error)
{
	const struct channel *channel = publication->delivery.channel;
	g_autoptr(Lock) lock = NULL;

	if (!channel->records)
		return deliver(publication, error);
	return store_lock(channel->record_store, &lock, error) &&
	       record_start(publication, error) && deliver(publication, error) &&
	       (publication->recorded || record_end(&publication->delivery, error)) &&
	       page_refresh(channel, error);
}

static bool look_ahead(struct publication *publication, bool *done, GError **error)
{
	const struct delivery *delivery = &publication->delivery;
	g_autoptr(Ledger) ledger = ledger_read(delivery->channel, error);

	if (!ledger || !admit(publication, ledger, error) ||
	    !delivery->channel->method->survey(delivery, done, error))
		return false;
	gates_report_variants(ledger, delivery->set, delivery->label);
	*done &= !delivery->channel->records || is_recorded(delivery, ledger);
	return true;
}

enum publish_outcome publish_set(const struct channel *channel, struct set *set,
				 const struct publish_options *options, GError **error)
{
	g_auto(Publication) publication = { { channel, options->label, set }, options };
	bool done;

	if (options->series)
		str_replace(&set->series, g_strdup(options->series));
	if (!load_options(channel, options, &publication.key, error) ||
	    !look_ahead(&publication, &done, error))
		return PUBLISH_FAILED;
	if (!channel->records)
		report_warning(
			"%s has no ledger, so this set is not recorded and cannot be promoted, "
			"withdrawn or pruned; name a directory or bucket with --ledger",
			channel->backend->location);
	if (!options->dry_run && !carry_out(&publication, error))
		return PUBLISH_FAILED;
	return done ? PUBLISH_UNCHANGED : PUBLISH_DONE;
}

struct fetch {
	const struct channel *channel;
	const struct ledger_entry *entry;
	const char *scratch;
};

static bool fetch_file(size_t index, void *data, GError **error)
{
	const struct fetch *fetch = data;
	struct set_package *package = fetch->entry->set->packages->pdata[index];

	package->file = channel_fetch(fetch->channel, fetch->entry->label, package->path,
				      fetch->scratch, error);
	return package->file != NULL;
}

static bool fetch_files(struct fetch *fetch, GError **error)
{
	struct set *set = fetch->entry->set;

	if (fetch->channel->method && fetch->channel->method->relabels)
		return true;
	if (parallel_for(set->packages->len, STORE_PARALLEL_REQUESTS, fetch_file, fetch, error) &&
	    set_read_files(set, error))
		return true;
	fail_context(error, "set %s is not whole on %s", set->id, fetch->entry->label);
	return fail_as(error, ERR_FAILED);
}

enum publish_outcome promote_set(const struct channel *from, const struct ledger_entry *entry,
				 const struct channel *to, const struct publish_options *options,
				 GError **error)
{
	g_autoptr(TempDir) scratch = temp_dir_new(NULL, error);
	struct publish_options promotion = *options;

	promotion.origin = entry;
	if (!scratch || !publish_check_options(to, options, error) ||
	    !fetch_files(&(struct fetch){ from, entry, scratch }, error))
		return PUBLISH_FAILED;
	return publish_set(to, entry->set, &promotion, error);
}
