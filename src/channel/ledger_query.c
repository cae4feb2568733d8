#include "channel/ledger_query.h"
#include "base/str.h"
#include "channel/ledger.h"
#include "conda/version.h"

#define ID_MIN_DIGITS 4
#define CHOICES_SHOWN 10

struct series ledger_entry_series(const struct ledger_entry *entry)
{
	return (struct series){ entry->set->series, entry->label,
				strings_vector(entry->set->platforms) };
}

static bool may_share_platform(const char *const *ours, const char *const *theirs)
{
	if (!ours || !theirs || !*ours || !*theirs)
		return true;
	while (*ours && !g_strv_contains(theirs, *ours))
		ours++;
	return *ours != NULL;
}

bool series_may_be(const struct series *a, const struct series *b)
{
	return str_equal(a->label, b->label) &&
	       (!a->name || !b->name || str_equal(a->name, b->name)) &&
	       may_share_platform(a->platforms, b->platforms);
}

bool ledger_entry_in_series(const struct ledger *ledger, const struct ledger_entry *entry,
			    const struct series *series)
{
	return series->name && str_equal(entry->set->series, series->name) &&
	       set_has_any_platform(entry->set, series->platforms) &&
	       ledger_entry_is_on(ledger, entry, series->label);
}

const struct ledger_entry *ledger_newest_complete(const struct ledger *ledger,
						  const struct series *series)
{
	for (guint i = ledger->entries->len; i-- > 0;) {
		const struct ledger_entry *entry = ledger->entries->pdata[i];

		if (entry->state == ENTRY_PUBLISHED && entry->set->complete &&
		    ledger_entry_in_series(ledger, entry, series))
			return entry;
	}
	return NULL;
}

struct precedent ledger_find_precedent(const struct ledger *ledger, const struct series *series,
				       entry_test has_same_inputs, const void *data)
{
	struct precedent found = { 0 };
	bool is_newest = true, is_decided = false;

	for (guint i = ledger->entries->len; i-- > 0;) {
		const struct ledger_entry *entry = ledger->entries->pdata[i];

		if (!ledger_entry_in_series(ledger, entry, series))
			continue;
		bool is_current = is_newest && entry->state == ENTRY_PUBLISHED;

		is_newest &= !(STATE_BIT(entry->state) & STATES_LISTED);
		if (entry->state == ENTRY_PUBLISHING && has_same_inputs(entry, data))
			return (struct precedent){ .interrupted = entry };
		if (is_current && !entry->set->complete && !found.built)
			found.incomplete = entry;
		/* Every withdrawal has a reason, which stays when the set is pruned. */
		if (!is_decided && (is_current || entry->reason) && has_same_inputs(entry, data)) {
			is_decided = true;
			if (entry->reason || entry->set->complete)
				found = (struct precedent){ .built = entry };
		}
	}
	return found;
}

const struct set_package *ledger_find_taken(const struct ledger *ledger, const char *path)
{
	for (guint i = 0; i < ledger->entries->len; i++) {
		const struct ledger_entry *entry = ledger->entries->pdata[i];
		const struct set_package *package = set_find(entry->set, path);

		if (package && !package->is_tie)
			return package;
	}
	return NULL;
}

int64_t ledger_highest_build_number(const struct ledger *ledger, const char *name,
				    const char *version)
{
	int64_t highest = -1;

	for (guint i = 0; i < ledger->entries->len; i++) {
		const struct set *set =
			((const struct ledger_entry *)ledger->entries->pdata[i])->set;

		for (guint j = 0; j < set->packages->len; j++) {
			const struct set_package *package = set->packages->pdata[j];

			if (!package->is_wheel && str_equal(package->record->name, name) &&
			    version_compare(package->record->version, version) == 0)
				highest = MAX(highest, package->record->build_number);
		}
	}
	return highest;
}

bool ledger_has_build_number(const struct ledger *ledger, const char *subdir, const char *name,
			     const char *version, int64_t number)
{
	g_autofree char *start = g_strdup_printf("%s/%s-%s-", subdir, name, version);

	for (guint i = 0; i < ledger->entries->len; i++) {
		const struct set *set =
			((const struct ledger_entry *)ledger->entries->pdata[i])->set;

		for (guint j = 0; j < set->packages->len; j++) {
			const struct set_package *package = set->packages->pdata[j];

			if (package->record->build_number == number &&
			    g_str_has_prefix(package->path, start))
				return true;
		}
	}
	return false;
}

int64_t ledger_highest_wheel_number(const struct ledger *ledger)
{
	int64_t highest = -1;

	for (guint i = 0; i < ledger->entries->len; i++)
		highest = MAX(
			highest,
			set_wheel_number(((struct ledger_entry *)ledger->entries->pdata[i])->set));
	return highest;
}

GPtrArray *ledger_labels(const struct ledger *ledger)
{
	GPtrArray *labels = strings_new();

	for (guint i = 0; i < ledger->entries->len; i++) {
		const struct ledger_entry *entry = ledger->entries->pdata[i];

		if (entry->state != ENTRY_PRUNED && ledger_entry_is_on(ledger, entry, NULL))
			strings_add_unique(labels, entry->label);
	}
	return labels;
}

GPtrArray *ledger_subdirs(const struct ledger *ledger, const char *label)
{
	GPtrArray *subdirs = strings_new();

	strings_add(subdirs, "noarch");
	for (guint i = 0; i < ledger->entries->len; i++) {
		const struct ledger_entry *entry = ledger->entries->pdata[i];

		if (ledger_entry_is_on(ledger, entry, label))
			set_add_subdirs(entry->set, subdirs);
	}
	return subdirs;
}

static bool has_version(const struct ledger_entry *entry, const char *word, bool of_wheel)
{
	for (guint i = 0; i < entry->set->packages->len; i++) {
		const struct set_package *package = entry->set->packages->pdata[i];

		if (!package->is_tie && package->is_wheel == of_wheel &&
		    set_package_compare_versions(package, package->record->version, word) == 0)
			return true;
	}
	return false;
}

/* A wheel may keep one version for many nights, so it yields to a conda package of its series. */
static bool is_named_by_version(const struct ledger *ledger, const struct ledger_entry *entry,
				const char *word)
{
	if (has_version(entry, word, false))
		return true;
	if (!has_version(entry, word, true))
		return false;
	for (guint i = 0; i < ledger->entries->len; i++) {
		const struct ledger_entry *other = ledger->entries->pdata[i];

		if (str_equal(other->set->series, entry->set->series) &&
		    has_version(other, word, false))
			return false;
	}
	return true;
}

static bool has_id(const struct ledger_entry *entry, const char *word)
{
	return strlen(word) >= ID_MIN_DIGITS &&
	       g_ascii_strncasecmp(entry->set->id, word, strlen(word)) == 0;
}

/* Loose packages have no series, and compete for "latest" only among themselves. */
static bool is_superseded(const struct ledger_entry *entry, const GPtrArray *newer)
{
	for (guint i = 0; i < newer->len; i++) {
		const struct ledger_entry *other = newer->pdata[i];

		if (str_equal(other->label, entry->label) &&
		    str_equal(other->set->series, entry->set->series) &&
		    set_has_any_platform(other->set, strings_vector(entry->set->platforms)))
			return true;
	}
	return false;
}

/* Newest first. */
static GPtrArray *find_choices(const struct ledger *ledger, const struct set_choice *choice,
			       unsigned states)
{
	GPtrArray *found = g_ptr_array_new();
	const char *word = choice->word;

	for (guint i = ledger->entries->len; i-- > 0;) {
		struct ledger_entry *entry = ledger->entries->pdata[i];

		if (!(STATE_BIT(entry->state) & states) ||
		    !ledger_entry_is_on(ledger, entry, choice->label) ||
		    (choice->series && !str_equal(entry->set->series, choice->series)))
			continue;
		if (!word ||
		    (str_equal(word, "latest")
			     ? !is_superseded(entry, found)
			     : has_id(entry, word) || is_named_by_version(ledger, entry, word)))
			g_ptr_array_add(found, entry);
	}
	return found;
}

static char *describe_choices(const GPtrArray *entries)
{
	GString *text = g_string_new(NULL);

	for (guint i = 0; i < MIN(entries->len, CHOICES_SHOWN); i++) {
		const struct ledger_entry *entry = entries->pdata[i];
		g_autofree char *platforms = set_platforms_text(entry->set);

		g_string_append_printf(text, "\n  %s  %s %s  %s  %s on %s%s", entry->set->id,
				       entry->set->series ?: "-", set_version(entry->set),
				       platforms, entry_state_name(entry->state), entry->label,
				       entry->set->complete ? "" : ", incomplete");
	}
	return g_string_free(text, false);
}

static bool fail_unknown(const struct ledger *ledger, const struct set_choice *choice,
			 GError **error)
{
	g_autoptr(GPtrArray) near = find_choices(ledger, &(struct set_choice){ choice->word }, ~0u);

	if (!near->len)
		g_ptr_array_extend_and_steal(near,
					     find_choices(ledger, &(struct set_choice){ 0 }, ~0u));
	g_autofree char *list = describe_choices(near);

	return fail(error, ERR_NO_ANSWER,
		    "'%s' names no set%s%s that this applies to; the ledger has%s", choice->word,
		    choice->label ? " on " : "", choice->label ?: "", near->len ? list : " none");
}

struct ledger_entry *ledger_choose(const struct ledger *ledger, const struct set_choice *choice,
				   unsigned states, GError **error)
{
	g_autoptr(GPtrArray) found = find_choices(ledger, choice, states);

	if (found->len == 1)
		return found->pdata[0];
	if (!found->len)
		return or_null(fail_unknown(ledger, choice, error));
	g_autofree char *list = describe_choices(found);

	fail(error, ERR_NO_ANSWER, "'%s' could be any of %u sets:%s", choice->word, found->len,
	     list);
	const struct ledger_entry *first = found->pdata[0], *second = found->pdata[1];

	return or_null(fail_hint(error, "%s",
				 str_equal(first->label, second->label)
					 ? "give the set's id, or its --series"
					 : "say which with --label"));
}
