#include "channel/dependents.h"

#include "base/str.h"

/* Beyond this many dependencies in a row, a package is trusted. */
#define MAX_DEPTH 64

/* A series that drops one of its own packages may have handed it to another channel. */
static bool is_from_elsewhere(const struct need *need, const struct item *offer)
{
	const struct holding *holding = need->is_for_tie ? NULL : need->item->holding;
	const struct set *theirs = holding_newest(offer->holding)->set;

	for (guint i = 0; holding && i < holding->entries->len; i++) {
		const struct set *ours = ((struct ledger_entry *)holding->entries->pdata[i])->set;

		if (ours->series && str_equal(ours->series, theirs->series) &&
		    set_has_any_platform(ours, strings_vector(theirs->platforms)))
			return false;
	}
	return true;
}

static bool is_listed(const struct need *need G_GNUC_UNUSED, struct item *offer)
{
	return offer->standing > STANDING_HELD_BACK;
}

static bool is_listed_nearby(const struct need *need, struct item *offer)
{
	return is_listed(need, offer) &&
	       (str_equal(offer->label, need->item->label) || str_equal(offer->label, LABEL_MAIN));
}

static bool was_listed(const struct need *need, struct item *offer)
{
	return !is_listed(need, offer) && offer->holding && is_from_elsewhere(need, offer);
}

static bool was_listed_beside(const struct need *need, struct item *offer)
{
	return str_equal(offer->label, need->item->label) && was_listed(need, offer);
}

/* A noarch package is not to blame if what it needs is now built only for other platforms. */
static bool has_platform_ended(const struct need *need)
{
	const GPtrArray *namesakes = catalog_namesakes(need);
	bool lives_elsewhere = false;

	if (!str_equal(need->item->subdir, "noarch"))
		return false;
	for (guint i = 0; i < namesakes->len; i++) {
		struct item *other = namesakes->pdata[i];

		if (is_listed(need, other) && catalog_is_for_platform(other, need->platform))
			return false;
		lives_elsewhere |= is_listed(need, other);
	}
	return lives_elsewhere;
}

/* The package whose loss leaves the need unmet, or NULL. A label's users may use no other. */
static const struct item *find_loss(const struct need *need)
{
	if (catalog_find_offer(need, is_listed_nearby))
		return NULL;
	const struct item *lost = catalog_find_offer(
		need, catalog_find_offer(need, is_listed) ? was_listed_beside : was_listed);

	return lost && !has_platform_ended(need) ? lost : NULL;
}

/* The ledger has this name, but another channel may well have the version that is wanted. */
static bool is_in_doubt(const struct need *need)
{
	const GPtrArray *namesakes = catalog_namesakes(need);
	const struct item *newest = namesakes->pdata[namesakes->len - 1];

	return newest->holding && str_equal(need->platform, need->item->subdir) &&
	       str_equal(newest->subdir, need->platform) && !catalog_find_offer(need, is_listed);
}

struct judgement {
	unsigned depth;
	enum standing wanted; /* of an offer */
};

static void judge_need(const struct need *need);

/* In a cycle, a package that is being judged still counts as sound. */
static enum standing judge(const struct catalog *catalog, struct item *item, unsigned depth)
{
	if (!item->is_judged && item->standing == STANDING_SOUND && depth < MAX_DEPTH) {
		item->is_judged = true;
		catalog_each_need(catalog, item, judge_need, &(struct judgement){ depth + 1 });
	}
	return item->standing;
}

static bool is_good_enough(const struct need *need, struct item *offer)
{
	const struct judgement *judgement = need->data;

	return judge(need->catalog, offer, judgement->depth) >= judgement->wanted;
}

static enum standing best_offered(const struct need *need)
{
	struct judgement *judgement = need->data;

	for (judgement->wanted = STANDING_SOUND; judgement->wanted >= STANDING_BROKEN;
	     judgement->wanted--)
		if (catalog_find_offer(need, is_good_enough))
			return judgement->wanted;
	return is_in_doubt(need) ? STANDING_DOUBTFUL : STANDING_SOUND;
}

static void judge_need(const struct need *need)
{
	if (!need->is_certain)
		return;
	enum standing standing = find_loss(need) ? STANDING_BROKEN : best_offered(need);

	need->item->standing = MIN(need->item->standing, standing);
}

enum standing dependents_judge_set(const struct catalog *catalog, const struct ledger_entry *entry)
{
	g_autoptr(GPtrArray) items = catalog_items_of(catalog, entry);
	enum standing least = STANDING_SOUND;

	for (guint i = 0; i < items->len; i++) {
		enum standing standing = judge(catalog, items->pdata[i], 0);

		least = MIN(least, standing);
	}
	return least;
}

struct rescue {
	const char *label;
	GHashTable *leaving;
	GPtrArray *waiting; /* the kept items whose needs are still to be looked at */
	GPtrArray *reasons;
	enum standing wanted; /* of an offer */
};

/* The newest of the sets that hold it which is in one of `states`, and is leaving or is not. */
static struct ledger_entry *find_holder(const struct item *item, const struct rescue *rescue,
					unsigned states, bool leaving)
{
	for (guint i = item->holding ? item->holding->entries->len : 0; i-- > 0;) {
		struct ledger_entry *entry = item->holding->entries->pdata[i];

		if ((STATE_BIT(entry->state) & states) &&
		    g_hash_table_contains(rescue->leaving, entry) == leaving)
			return entry;
	}
	return NULL;
}

static struct ledger_entry *find_provider(const struct need *need, const struct item *offer,
					  bool leaving)
{
	const struct rescue *rescue = need->data;
	bool must_list = rescue->wanted > STANDING_HELD_BACK;

	return find_holder(offer, rescue, must_list ? STATE_BIT(ENTRY_PUBLISHED) : STATES_KEPT,
			   leaving);
}

static bool stays(const struct need *need, struct item *offer)
{
	const struct rescue *rescue = need->data;

	return (str_equal(offer->label, rescue->label) ||
		str_equal(offer->label, need->item->label)) &&
	       (!offer->holding || find_provider(need, offer, false)) &&
	       judge(need->catalog, offer, 0) >= rescue->wanted;
}

static bool leaves(const struct need *need, struct item *offer)
{
	const struct rescue *rescue = need->data;

	return find_provider(need, offer, true) && judge(need->catalog, offer, 0) >= rescue->wanted;
}

static void keep_provider(const struct need *need, const struct item *offer)
{
	const struct rescue *rescue = need->data;
	struct ledger_entry *entry = find_provider(need, offer, true);

	g_hash_table_remove(rescue->leaving, entry);
	strings_addf(rescue->reasons, "set %s (%s %s) stays, since %s/%s on %s needs its %s",
		     entry->set->id, entry->set->series, set_version(entry->set),
		     need->item->subdir, need->item->file, need->item->label, offer->record->name);
	g_ptr_array_extend_and_steal(rescue->waiting, catalog_items_of(need->catalog, entry));
}

/*
 * The best offer must stay, and for want of a listed one, one whose withdrawal can be undone. The
 * reconciler lists a tie for whatever needs it on the same label, and spares it without its set.
 */
static void keep_for(const struct need *need)
{
	struct rescue *rescue = need->data;

	if (need->is_for_tie && is_listed(need, need->item) &&
	    str_equal(need->item->label, rescue->label))
		return;
	for (rescue->wanted = need->is_for_tie ? STANDING_HELD_BACK : STANDING_SOUND;
	     rescue->wanted > STANDING_GONE && !catalog_find_offer(need, stays); rescue->wanted--) {
		const struct item *offer = catalog_find_offer(need, leaves);

		if (offer) {
			keep_provider(need, offer);
			return;
		}
	}
}

void dependents_keep_needed(const struct catalog *catalog, const char *label, GHashTable *leaving,
			    GPtrArray *reasons)
{
	g_autoptr(GPtrArray) waiting = g_ptr_array_new();
	struct rescue rescue = { catalog_label(catalog, label), leaving, waiting, reasons };

	for (guint i = 0; i < catalog->items->len; i++) {
		struct item *item = catalog->items->pdata[i];

		if (!item->holding || find_holder(item, &rescue, STATES_KEPT, false))
			g_ptr_array_add(waiting, item);
	}
	for (guint i = 0; i < waiting->len; i++)
		catalog_each_need(catalog, waiting->pdata[i], keep_for, &rescue);
}

struct findings {
	GPtrArray *problems, *notes; /* string lists */
};

static void report_need(const struct need *need)
{
	const struct findings *findings = need->data;
	const struct item *item = need->item, *lost = need->is_certain ? find_loss(need) : NULL;

	if (!lost && !(need->is_certain && is_in_doubt(need)))
		return;
	g_autofree char *spec = match_spec_format(need->spec);

	if (lost)
		strings_addf(
			findings->problems,
			"%s/%s on %s cannot be installed: it needs %s, but %s/%s of set %s is %s",
			item->subdir, item->file, item->label, spec, lost->subdir, lost->file,
			holding_newest(lost->holding)->set->id,
			lost->standing == STANDING_GONE ? "gone" : "not listed");
	else
		strings_addf(findings->notes,
			     "%s/%s on %s needs %s, and none of the channel's builds of that fits",
			     item->subdir, item->file, item->label, spec);
}

void dependents_find_broken(const struct catalog *catalog, const char *label, GPtrArray *problems,
			    GPtrArray *notes)
{
	for (guint i = 0; i < catalog->items->len; i++) {
		struct item *item = catalog->items->pdata[i];

		if (item->standing > STANDING_HELD_BACK &&
		    (!label || str_equal(item->label, catalog_label(catalog, label))))
			catalog_each_need(catalog, item, report_need,
					  &(struct findings){ problems, notes });
	}
	strings_sort_unique(problems);
}
