#include "channel/reconcile.h"

#include "base/cancel.h"
#include "base/str.h"
#include "channel/erasure.h"
#include "channel/ledger_query.h"
#include "channel/page.h"
#include "channel/trace_files.h"

#define FIRST_LEASE_S 5
#define LONGEST_LEASE_S 320

struct reconciler {
	const struct channel *channel;
	const struct errand *errand;
	struct ledger *ledger;   /* the reading that the next pass carries out */
	int64_t first_revision;  /* requests made since this one may have come too late */
	int64_t newest_revision; /* the highest that an index was seen to have */
	GHashTable *given_up;    /* a string set: other labels that cannot be repaired */
	bool cannot_erase;
	int lease_s;
	struct contention contention;
};

/* One round on each label. */
typedef struct pass {
	GPtrArray *rounds; /* those that brought their label into line */
	GPtrArray *done;   /* the entries that can be settled */
	int64_t revision;  /* the ledger's, unless someone else has written it */
	bool is_unfinished, was_overtaken;
} Pass;

static void pass_clear(struct pass *pass)
{
	g_ptr_array_unref(pass->rounds);
	g_ptr_array_unref(pass->done);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pass, pass_clear)

typedef struct round Round;

static void round_free(void *data)
{
	struct round *round = data;

	g_free((char *)round->label);
	holdings_free(round->holdings);
	g_ptr_array_unref(round->open);
	g_hash_table_unref(round->spared);
	g_hash_table_unref(round->unlistable);
	g_free(round);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Round, round_free)

static bool is_open(const struct reconciler *self, const struct ledger_entry *entry)
{
	if (entry->state == ENTRY_PUBLISHING && entry->is_uploading)
		return false;
	return (STATE_BIT(entry->state) & STATES_UNSETTLED) ||
	       entry->revision > self->first_revision;
}

static struct round *round_new(const struct reconciler *self, const char *label)
{
	const struct ledger *ledger = self->ledger;
	struct round round = { self->channel,
			       g_strdup(label),
			       self->errand,
			       ledger,
			       holdings_new(ledger, label),
			       g_ptr_array_new(),
			       string_set_new(),
			       string_set_new() };

	for (guint i = 0; i < ledger->entries->len; i++)
		if (ledger_entry_is_on(ledger, ledger->entries->pdata[i], label) &&
		    is_open(self, ledger->entries->pdata[i]))
			g_ptr_array_add(round.open, ledger->entries->pdata[i]);
	return g_memdup2(&round, sizeof round);
}

/* Loose files that came with other sets have no entry of their own. */
static bool show_own_set(const struct round *round, GError **error)
{
	struct set *set = round_is_own(round) && !round->is_unfinished ? round->errand->set : NULL;
	const struct ledger_entry *entry =
		set ? ledger_find(round->ledger, round->label, set->id) : NULL;

	return !set || (entry && !ledger_entry_is_shown(entry)) ||
	       round->channel->method->show(&(struct delivery){ round->channel, round->label, set },
					    round->errand->index_timeout_s, error);
}

/* A round on a reading that has gone stale can fail for no fault of the channel's. */
static bool is_stale(const struct reconciler *self)
{
	g_autoptr(Ledger) now =
		self->channel->record_store->ops->lock ? NULL : ledger_read(self->channel, NULL);

	return now && now->revision != self->ledger->revision;
}

static bool align_label(struct reconciler *self, struct pass *pass, const char *label,
			GError **error)
{
	g_autoptr(Round) round = round_new(self, label);
	g_autoptr(GError) cause = NULL;

	if (self->channel->method->align(round, &cause) && show_own_set(round, &cause)) {
		self->newest_revision = MAX(self->newest_revision, round->newest_revision);
		pass->is_unfinished |=
			round->is_unfinished ||
			(round->awaits_pruning && !self->cannot_erase && !self->errand->dry_run);
		pass->was_overtaken |= round->was_overtaken;
		if (!round->is_unfinished)
			g_ptr_array_add(pass->rounds, g_steal_pointer(&round));
		return true;
	}
	if (!cancel_check(error))
		return false;
	if (is_stale(self)) {
		pass->is_unfinished = pass->was_overtaken = true;
		return true;
	}
	if (round_is_own(round))
		return fail_with(error, &cause);
	errand_warn(self->errand, "the label %s is left as it is: %s", label, cause->message);
	g_hash_table_add(self->given_up, g_strdup(label));
	return true;
}

/* The command's own labels come first. */
static GPtrArray *find_labels(const struct reconciler *self)
{
	const struct errand *errand = self->errand;
	g_autoptr(GPtrArray) in_use = ledger_labels(self->ledger);
	GPtrArray *labels = strings_new();

	if (errand->label)
		strings_add(labels, errand->label);
	for (guint i = 0; errand->reports && i < errand->reports->len; i++)
		strings_add_unique(labels,
				   ((struct index_report *)errand->reports->pdata[i])->label);
	for (guint i = 0; !errand->dry_run && i < in_use->len; i++)
		if (!g_hash_table_contains(self->given_up, in_use->pdata[i]))
			strings_add_unique(labels, in_use->pdata[i]);
	return labels;
}

static void add_entries(GPtrArray *entries, const struct round *round, unsigned states)
{
	for (guint i = 0; i < round->open->len; i++) {
		struct ledger_entry *entry = round->open->pdata[i];

		if (STATE_BIT(entry->state) & states)
			g_ptr_array_add(entries, entry);
	}
}

static bool erase_under_lease(struct reconciler *self, struct pass *pass, GError **error)
{
	g_autoptr(GPtrArray) all = g_ptr_array_new();
	int64_t deadline;

	for (guint i = 0; i < pass->rounds->len; i++)
		add_entries(all, pass->rounds->pdata[i], STATE_BIT(ENTRY_PRUNING));
	if (!all->len)
		return true;
	if (!erasure_take_lease(self->channel, self->ledger, all, self->lease_s, &deadline, error))
		return false;
	pass->revision += deadline != 0;
	for (guint i = 0; i < pass->rounds->len; i++) {
		g_autoptr(GPtrArray) entries = g_ptr_array_new();

		add_entries(entries, pass->rounds->pdata[i], STATE_BIT(ENTRY_PRUNING));
		if (entries->len &&
		    !erasure_run(pass->rounds->pdata[i], entries, deadline, pass->done, error))
			return false;
	}
	return true;
}

static bool erase(struct reconciler *self, struct pass *pass, GError **error)
{
	g_autoptr(GError) cause = NULL;
	guint before = pass->done->len;

	if (self->cannot_erase || erase_under_lease(self, pass, &cause))
		return true;
	bool ran_out = error_is(cause, ERR_BUSY) &&
		       (self->lease_s < LONGEST_LEASE_S || pass->done->len > before);

	if (ran_out || error_is(cause, ERR_CONFLICT)) {
		self->lease_s = MIN(self->lease_s * (ran_out ? 2 : 1), LONGEST_LEASE_S);
		pass->is_unfinished = true;
		pass->was_overtaken |= !ran_out;
		return true;
	}
	if (self->errand->must_erase || error_is(cause, ERR_CANCELLED))
		return fail_with(error, &cause);
	errand_warn(self->errand, "an earlier prune is left unfinished: %s", cause->message);
	self->cannot_erase = true;
	return true;
}

struct settlement {
	GHashTable *done;        /* from entry_key to the entry as it was carried out */
	int64_t lowest_revision; /* that the ledger may have */
	int64_t found_revision;
};

static char *entry_key(const struct ledger_entry *entry)
{
	return g_strconcat(entry->label, " ", entry->set->id, NULL);
}

static enum entry_state settled_state(enum entry_state state)
{
	return state == ENTRY_PUBLISHING    ? ENTRY_PUBLISHED
	       : state == ENTRY_WITHDRAWING ? ENTRY_WITHDRAWN
					    : ENTRY_PRUNED;
}

/* An entry that someone has decided on again since is theirs to settle. */
static bool settle_entries(struct ledger *ledger, void *data, GError **error G_GNUC_UNUSED)
{
	struct settlement *settlement = data;

	settlement->found_revision = ledger->revision;
	/* It was restored from a backup, or started anew, and must get ahead of its indexes. */
	if (ledger->revision < settlement->lowest_revision) {
		ledger->revision = settlement->lowest_revision;
		ledger->is_changed = true;
	}
	for (guint i = 0; i < ledger->entries->len; i++) {
		struct ledger_entry *entry = ledger->entries->pdata[i];
		g_autofree char *key = entry_key(entry);
		const struct ledger_entry *done = g_hash_table_lookup(settlement->done, key);

		if (done && ledger_entry_is_on(ledger, entry, NULL) &&
		    done->revision == entry->revision && done->state == entry->state)
			ledger_entry_set_state(entry, settled_state(entry->state));
	}
	traces_drop_overtaken(ledger);
	return true;
}

/* This is also the new reading of the ledger, which tells whether the pass was in time. */
static struct ledger *settle(const struct reconciler *self, struct pass *pass, GError **error)
{
	g_autoptr(GHashTable) done = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct settlement settlement = { done, self->newest_revision };

	for (guint i = 0; i < pass->done->len; i++)
		g_hash_table_insert(done, entry_key(pass->done->pdata[i]), pass->done->pdata[i]);
	struct ledger *ledger = ledger_update(self->channel, settle_entries, &settlement, error);

	pass->is_unfinished |= settlement.found_revision != pass->revision;
	return ledger;
}

static struct ledger *run_pass(struct reconciler *self, bool *agrees, GError **error)
{
	g_auto(Pass) pass = { g_ptr_array_new_with_free_func(round_free), g_ptr_array_new(),
			      self->ledger->revision };
	g_autoptr(GPtrArray) labels = find_labels(self);

	for (guint i = 0; i < labels->len; i++)
		if (!align_label(self, &pass, labels->pdata[i], error))
			return NULL;
	if (self->errand->dry_run) {
		*agrees = !pass.is_unfinished;
		return ledger_read(self->channel, error);
	}
	for (guint i = 0; i < pass.rounds->len; i++)
		add_entries(pass.done, pass.rounds->pdata[i],
			    STATE_BIT(ENTRY_PUBLISHING) | STATE_BIT(ENTRY_WITHDRAWING));
	if (!erase(self, &pass, error) ||
	    (pass.was_overtaken &&
	     !store_back_off(self->channel->record_store, LEDGER_KEY, &self->contention, error)))
		return NULL;
	struct ledger *ledger = settle(self, &pass, error);

	*agrees = !pass.is_unfinished;
	return ledger;
}

bool reconcile(const struct channel *channel, struct ledger **ledger, struct errand errand,
	       GError **error)
{
	g_autoptr(GHashTable) warnings = string_set_new();
	g_autoptr(GHashTable) given_up = string_set_new();
	struct reconciler self = { channel,
				   &errand,
				   *ledger,
				   G_MAXINT64,
				   .given_up = given_up,
				   .lease_s = FIRST_LEASE_S };

	errand.warnings = warnings;
	for (bool agrees = false; !agrees;) {
		struct ledger *next = run_pass(&self, &agrees, error);

		if (!next)
			return false;
		if (next->revision != self.ledger->revision)
			shelf_forget_ties(errand.shelf);
		self.first_revision = MIN(self.first_revision, self.ledger->revision);
		ledger_free(*ledger);
		*ledger = self.ledger = next;
	}
	if (errand.dry_run || (!self.ledger->entries->len && !traces_are_kept(self.ledger)))
		return true;
	trace_sweep_logs(channel, self.ledger);
	return page_refresh(channel, error);
}

struct ledger *channel_change(const struct channel *channel, ledger_editor decide, void *data,
			      const struct supply *supply, struct errand errand, GError **error)
{
	g_autoptr(Lock) lock = NULL;
	g_autoptr(Shelf) shelf = shelf_new();
	g_autoptr(Ledger) ledger = store_lock(channel->record_store, &lock, error)
					   ? ledger_update(channel, decide, data, error)
					   : NULL;

	if (!ledger || (supply && !supply_set(supply, &ledger, error)))
		return NULL;
	if (supply) {
		errand.set = supply->delivery.set;
		shelf_add_set(shelf, channel, errand.label, errand.set);
	}
	errand.shelf = shelf;
	if (reconcile(channel, &ledger, errand, error))
		return g_steal_pointer(&ledger);
	return or_null(supply ? fail_after_supply(supply, error) : fail_unfinished(error));
}
