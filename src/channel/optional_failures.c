#include "channel/optional_failures.h"

#include "base/report.h"
#include "base/str.h"
#include "channel/gates.h"
#include "channel/test_results.h"
#include "conda/match_spec.h"

static bool can_serve(const struct set_package *package, const struct match_spec *spec,
		      const struct set_package *user)
{
	g_autofree char *subdir = set_package_subdir(user);

	return !package->is_wheel && match_spec_matches_record(spec, package->record) &&
	       (str_equal(subdir, "noarch") || set_package_is_for(package, subdir));
}

/* True if the set meets this need, but only with packages that are lost. */
static bool is_lost_need(const struct set *set, GHashTable *lost, const struct set_package *user,
			 const char *text)
{
	g_autoptr(MatchSpec) spec = match_spec_parse(text, NULL);
	bool was_met = false;

	for (guint i = 0; spec && i < set->packages->len; i++) {
		if (!can_serve(set->packages->pdata[i], spec, user))
			continue;
		if (!g_hash_table_contains(lost, set->packages->pdata[i]))
			return false;
		was_met = true;
	}
	return was_met;
}

static bool has_lost_all_makers(const struct set *set, GHashTable *lost,
				const struct set_package *wheel)
{
	for (guint i = 0; i < wheel->made_with->len; i++)
		if (!g_hash_table_contains(lost, set_find(set, wheel->made_with->pdata[i])))
			return false;
	return wheel->made_with->len > 0;
}

static bool is_lost(const struct set *set, GHashTable *lost, const struct set_package *package)
{
	if (package->is_wheel)
		return has_lost_all_makers(set, lost, package);
	for (guint i = 0; i < package->listed->depends->len; i++)
		if (is_lost_need(set, lost, package, package->listed->depends->pdata[i]))
			return true;
	return false;
}

/* Adds to `lost` until nothing is left that needs what it has. */
static void add_dependents(const struct set *set, GHashTable *lost)
{
	for (guint count = 0; count < g_hash_table_size(lost);) {
		count = g_hash_table_size(lost);
		for (guint i = 0; i < set->packages->len; i++)
			if (is_lost(set, lost, set->packages->pdata[i]))
				g_hash_table_add(lost, set->packages->pdata[i]);
	}
}

static bool can_do_without(const struct set *set, GHashTable *lost)
{
	bool any_stays = false;

	for (guint i = 0; i < set->packages->len; i++) {
		const struct set_package *package = set->packages->pdata[i];

		if (!g_hash_table_contains(lost, package))
			any_stays |= !package->is_tie;
		else if (!package->is_optional)
			return false;
	}
	return any_stays;
}

static void note_missing(struct set *set, const struct set_package *package)
{
	const char *why = package->tests == TESTS_FAILED ? "its tests failed"
			  : test_result_is_owed(set, package)
				  ? "its tests were not run"
				  : "it needs a package that is left out";
	g_autofree char *subdir = set_package_subdir(package);

	report_warning("%s is optional and is left out, as %s", package->path, why);
	if (!package->is_wheel)
		set_note_missing(set, package->record->name, subdir);
}

/* What the set says of its packages must not speak of those that have gone. */
static void forget_absent(struct set *set)
{
	g_autoptr(TextMap) inputs = set->package_inputs;
	g_autoptr(GPtrArray) names = set_names(set);

	set->package_inputs = text_map_new();
	for (guint i = 0; i < set->packages->len; i++) {
		struct set_package *package = set->packages->pdata[i];

		text_map_set(set->package_inputs, package->path,
			     text_map_get(inputs, package->path));
		for (guint j = package->made_with->len; j-- > 0;)
			if (!set_find(set, package->made_with->pdata[j]))
				g_ptr_array_remove_index(package->made_with, j);
	}
	for (guint i = set->variants->len; i-- > 0;) {
		const char *variant = set->variants->pdata[i];
		g_autofree char *name = g_strndup(variant, strcspn(variant, " "));

		if (strings_contain(set->missing, name) && !strings_contain(names, name))
			g_ptr_array_remove_index(set->variants, i);
	}
}

/* Untested packages go only if the user accepts that, since testing them is the better way. */
static GHashTable *find_rejected(const struct set *set, unsigned open_gates)
{
	bool drops_untested = (open_gates & GATE_INCOMPLETE) && !(open_gates & GATE_UNTESTED);
	GHashTable *rejected = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < set->packages->len; i++) {
		struct set_package *package = set->packages->pdata[i];

		if (package->tests == TESTS_FAILED
			    ? !(open_gates & GATE_FAILED_TESTS)
			    : drops_untested && test_result_is_owed(set, package))
			g_hash_table_add(rejected, package);
	}
	return rejected;
}

void set_shed_optional_failures(struct set *set, unsigned open_gates)
{
	g_autoptr(GHashTable) lost = find_rejected(set, open_gates);

	add_dependents(set, lost);
	if (!g_hash_table_size(lost) || !can_do_without(set, lost))
		return;
	for (guint i = set->packages->len; i-- > 0;) {
		if (!g_hash_table_contains(lost, set->packages->pdata[i]))
			continue;
		note_missing(set, set->packages->pdata[i]);
		g_ptr_array_remove_index(set->packages, i);
	}
	set->complete = false;
	forget_absent(set);
	set_seal(set);
}
