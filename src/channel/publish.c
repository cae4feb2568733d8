#include "channel/publish.h"

#include "base/str.h"
#include "channel/attachments.h"
#include "channel/declaration.h"
#include "channel/erasure.h"
#include "channel/gates.h"
#include "channel/lost_variants.h"
#include "channel/optional_failures.h"
#include "channel/reconcile.h"
#include "channel/test_results.h"

typedef struct publication {
	struct delivery delivery;
	const struct publish_options *options;
	struct sign_key *key;
	struct text_map *attachments; /* see attachments_find */
	bool brings_results; /* the label has the set, but not these results of its tests */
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

static bool fail_withdrawn(const struct ledger_entry *entry, GError **error)
{
	fail(error, ERR_FAILED, "set %s was withdrawn from %s: %s", entry->set->id, entry->label,
	     entry->reason ?: "");
	return fail_hint(error, "`pkgtool withdraw %s --undo` lists it again", entry->set->id);
}

/* The set was chosen from an earlier reading of the ledger. */
static bool check_origin(const struct publication *publication, const struct ledger *ledger,
			 GError **error)
{
	const struct ledger_entry *origin = publication->options->origin;
	const struct ledger_entry *now = origin ? ledger_find_like(ledger, origin) : NULL;

	if (!now || now->state == ENTRY_PUBLISHED ||
	    (is_restoring(publication, ledger) && (STATE_BIT(now->state) & STATES_KEPT)))
		return true;
	return fail(error, ERR_FAILED, "set %s has just been %s from %s, and nothing was changed",
		    origin->set->id, STATE_BIT(now->state) & STATES_KEPT ? "withdrawn" : "pruned",
		    origin->label);
}

/* How many of the set's packages, ties aside, neither a shown set nor `other` has. */
static guint count_unlisted(const struct holdings *holdings, const struct set *set,
			    const struct set *other)
{
	guint count = 0;

	for (guint i = 0; i < set->packages->len; i++) {
		const struct set_package *package = set->packages->pdata[i];

		count += !package->is_tie &&
			 !holdings_hold(holdings, STATES_SHOWN, package->path) &&
			 !(other && set_find(other, package->path));
	}
	return count;
}

static bool is_whole_build(const struct set *set)
{
	return set->series && set->complete && !set->is_narrowed;
}

/*
 * A new set may share unchanged packages with a withdrawn one. It may not bring back all of it
 * under another id, or only a part and nothing new. But part of a build may be completed.
 */
static bool check_not_withdrawn(const struct delivery *delivery, const struct ledger *ledger,
				GError **error)
{
	g_autoptr(Holdings) holdings = NULL;

	for (guint i = 0; i < ledger->entries->len; i++) {
		const struct ledger_entry *entry = ledger->entries->pdata[i];

		if (!(STATE_BIT(entry->state) & STATES_KEPT & ~STATES_LISTED) ||
		    !ledger_entry_is_on(ledger, entry, delivery->label))
			continue;
		holdings = holdings ?: holdings_new(ledger, delivery->label);
		guint stay_hidden = count_unlisted(holdings, entry->set, delivery->set);

		if (stay_hidden < count_unlisted(holdings, entry->set, NULL) &&
		    ((is_whole_build(entry->set) && !stay_hidden) ||
		     !count_unlisted(holdings, delivery->set, entry->set)))
			return fail_withdrawn(entry, error) ||
			       fail_hint(error, "or build again with a higher --build-num") ||
			       fail_context(error, "this would list withdrawn packages again");
	}
	return true;
}

/* Nothing of a set can be seen before it is uploaded, so a new failure can still stop it. */
static bool may_go_on(const struct publication *publication, const struct ledger *ledger,
		      const struct ledger_entry *entry, GError **error)
{
	g_autoptr(GPtrArray) accepted = test_results_failed(entry->set);

	return !entry->is_uploading || accepted->len ||
	       gates_check(ledger, publication->delivery.set, entry->label,
			   publication->options->open_gates | ~(unsigned)GATE_FAILED_TESTS, error);
}

/*
 * A set that passed the gates once is not judged again: what it began must be finished. A withdrawn
 * one gets the files that it lacks too, or the withdrawal could never be undone.
 */
static bool admit(const struct publication *publication, const struct ledger *ledger,
		  GError **error)
{
	const struct delivery *delivery = &publication->delivery;
	const struct ledger_entry *entry = ledger_find(ledger, delivery->label, delivery->set->id);

	if (entry && (STATE_BIT(entry->state) & STATES_LISTED))
		return may_go_on(publication, ledger, entry, error);
	if (!check_origin(publication, ledger, error))
		return false;
	if (entry && (STATE_BIT(entry->state) & STATES_KEPT))
		return is_restoring(publication, ledger) ||
		       (!publication->options->dry_run &&
			(entry->is_uploading || delivery->channel->store)) ||
		       fail_withdrawn(entry, error);
	return gates_check_names(ledger, delivery->set, error) &&
	       check_not_withdrawn(delivery, ledger, error) &&
	       gates_check(ledger, delivery->set, delivery->label, publication->options->open_gates,
			   error);
}

/* Loose files that came with some set before do not become a second one. */
static bool is_recorded(const struct delivery *delivery, const struct ledger *ledger)
{
	const struct ledger_entry *entry = ledger_find(ledger, delivery->label, delivery->set->id);

	if (entry || delivery->set->series)
		return entry && entry->state == ENTRY_PUBLISHED;
	g_autoptr(Holdings) holdings = holdings_new(ledger, delivery->label);

	for (guint i = 0; i < delivery->set->packages->len; i++) {
		const struct set_package *package = delivery->set->packages->pdata[i];

		if (!holdings_hold(holdings, STATE_BIT(ENTRY_PUBLISHED), package->path))
			return false;
	}
	return true;
}

static bool add_entry(const struct publication *publication, struct ledger *ledger, GError **error)
{
	const struct delivery *delivery = &publication->delivery;
	const struct ledger_entry *origin = publication->options->origin;
	g_autoptr(GPtrArray) links = attachments_to_link(publication->attachments);
	int64_t deadline =
		erasure_last_deadline(delivery->channel, ledger, delivery->label, delivery->set);
	struct ledger_entry *entry = ledger_append(ledger, delivery->set, delivery->label, error);

	if (!entry)
		return false;
	ledger_entry_set_attachments(entry, origin && !links->len ? origin->attachments : links);
	ledger_entry_allow_erasing(ledger, entry, deadline);
	return true;
}

static void link_new_attachments(const struct publication *publication, struct ledger_entry *entry)
{
	g_autoptr(GPtrArray) links = attachments_to_link(publication->attachments);

	strings_add_all(links, strings_vector(entry->attachments));
	strings_sort_unique(links);
	ledger_entry_set_attachments(entry, links);
}

static bool decide(struct ledger *ledger, void *data, GError **error)
{
	const struct publication *publication = data;
	const struct delivery *delivery = &publication->delivery;
	struct ledger_entry *entry = ledger_find(ledger, delivery->label, delivery->set->id);
	bool is_news;

	test_results_recall(ledger, delivery->set);
	if (!admit(publication, ledger, error) ||
	    !declarations_enter(ledger, delivery->set, &is_news, error))
		return false;
	if (test_results_enter(ledger, delivery->set) && entry && publication->brings_results)
		link_new_attachments(publication, entry);
	if (!entry || !(STATE_BIT(entry->state) & STATES_KEPT))
		return is_recorded(delivery, ledger) || add_entry(publication, ledger, error);
	if (!(STATE_BIT(entry->state) & STATES_LISTED) && is_restoring(publication, ledger)) {
		ledger_entry_set_reason(entry, NULL);
		ledger_entry_set_uploading(entry);
	}
	return true;
}

/* Someone may have decided otherwise while the set was on its way. */
static bool check_arrival(const struct delivery *delivery, const struct ledger *ledger,
			  GError **error)
{
	const struct ledger_entry *entry = ledger_find(ledger, delivery->label, delivery->set->id);

	if (!entry || entry->state == ENTRY_PUBLISHED)
		return true;
	if (entry->state == ENTRY_PUBLISHING)
		return fail(error, ERR_FAILED, "set %s is not listed on %s yet", entry->set->id,
			    entry->label) ||
		       fail_unfinished(error);
	if (STATE_BIT(entry->state) & STATES_KEPT)
		return fail_withdrawn(entry, error);
	return fail(error, ERR_FAILED, "set %s was pruned from %s while it was being published",
		    entry->set->id, entry->label);
}

static bool carry_out(struct publication *publication, GError **error)
{
	const struct delivery *delivery = &publication->delivery;
	const struct channel *channel = delivery->channel;
	struct errand errand = { delivery->label,
				 .index_timeout_s = publication->options->index_timeout_s };

	publication->attachments = attachments_find(delivery->set, error);
	struct supply supply = { *delivery, publication->key, publication->attachments };

	if (!publication->attachments)
		return false;
	if (!channel->records)
		return supply_packages(&supply, error) &&
		       (channel->method->show(delivery, errand.index_timeout_s, error) ||
			fail_unfinished(error));
	if (publication->brings_results && !attachments_upload(channel->record_store, delivery->set,
							       publication->attachments, error))
		return false;
	g_autoptr(Ledger) ledger =
		channel_change(channel, decide, publication, &supply, errand, error);

	return ledger && check_arrival(delivery, ledger, error);
}

static bool is_listed(const struct delivery *delivery, const struct ledger *ledger)
{
	const struct ledger_entry *entry = ledger_find(ledger, delivery->label, delivery->set->id);

	return entry && (STATE_BIT(entry->state) & STATES_LISTED);
}

/* A set that is listed already stays as it is, so that the ledger learns of its failures. */
static void weigh_tests(const struct publication *publication, const struct ledger *ledger)
{
	const struct publish_options *options = publication->options;
	struct set *set = publication->delivery.set;

	set->requires_tests |= options->requires_tests;
	test_results_recall(ledger, set);
	if (!options->is_promotion && !is_listed(&publication->delivery, ledger))
		set_shed_optional_failures(set, options->open_gates);
}

static bool skip_wheels(struct set *set, const struct publish_options *options, GError **error)
{
	if (options->origin)
		return fail(error, ERR_INVALID,
			    "within one channel a set keeps its wheels, so --" SKIP_WHEELS_OPTION
			    " cannot be used");
	set_drop_wheels(set);
	return set->packages->len ||
	       fail(error, ERR_INVALID, "without its wheels, the set is empty");
}

bool publish_check_wheels(const struct channel *channel, GError **error)
{
	if (channel->store)
		return true;
	fail(error, ERR_INVALID, "the set has wheels, which %s cannot serve",
	     channel->backend->location);
	return fail_hint(error, "publish to a directory or bucket, or add --" SKIP_WHEELS_OPTION
				" and upload them with twine");
}

static bool settle_wheels(const struct channel *channel, struct set *set,
			  const struct publish_options *options, GError **error)
{
	return !set_has_wheels(set) ||
	       (options->skips_wheels ? skip_wheels(set, options, error)
				      : publish_check_wheels(channel, error));
}

static bool look_ahead(struct publication *publication, bool *done, GError **error)
{
	const struct delivery *delivery = &publication->delivery;
	g_autoptr(Ledger) ledger = ledger_read(delivery->channel, error);
	bool is_news;

	if (!ledger)
		return false;
	weigh_tests(publication, ledger);
	if (!admit(publication, ledger, error) ||
	    !declarations_enter(ledger, delivery->set, &is_news, error) ||
	    !delivery->channel->method->survey(delivery, done, error))
		return false;
	lost_variants_report(ledger, delivery->set, delivery->label);
	gates_report_late_failures(ledger, delivery->set, delivery->label);
	if (test_results_enter(ledger, delivery->set)) {
		publication->brings_results = is_listed(delivery, ledger);
		is_news = true;
	}
	*done &= !delivery->channel->records || (is_recorded(delivery, ledger) && !is_news);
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
	    (options->ends_night && !gates_check_night(set, error)) ||
	    !settle_wheels(channel, set, options, error) || !look_ahead(&publication, &done, error))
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
