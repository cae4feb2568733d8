#include "channel/optional_failures.h"

#include "base/fs.h"
#include "base/report.h"
#include "base/str.h"
#include "channel/gates.h"
#include "channel/test_results.h"
#include "conda/match_spec.h"

/* True if the package at `path` can be in one environment with `user`. */
static bool shares_platform(const char *path, const struct set_package *user)
{
	g_autofree char *subdir = set_package_subdir(user);

	return str_equal(subdir, "noarch") || path_within(path, subdir) ||
	       path_within(path, "noarch");
}

static bool can_serve(const struct set_package *package, const struct match_spec *spec,
		      const struct set_package *user)
{
	return !package->is_wheel && match_spec_matches_record(spec, package->record) &&
	       shares_platform(package->path, user);
}

/* What --only or --without left out is meant to come from a channel. */
static bool has_come_to_nothing(const json_t *step)
{
	const char *status = json_get_text(step, "status");

	return str_equal(status, "failed") ||
	       (str_equal(status, "skipped") &&
		!str_equal(json_get_text(step, "reason"), SET_LEFT_OUT_REASON));
}

static bool would_have_served(const json_t *step, const struct match_spec *spec,
			      const struct set_package *user)
{
	const char *path = json_get_text(step, "package"), *name = json_get_text(step, "name");

	return path && name && has_come_to_nothing(step) && shares_platform(path, user) &&
	       match_spec_matches(spec, name, json_get_text(step, "version"),
				  json_get_text(step, "build"));
}

/* True if the set was to meet this need, but only with packages that are lost or were not made. */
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
	for (size_t i = 0; spec && !was_met && i < json_array_size(set->steps); i++)
		was_met = would_have_served(json_array_get(set->steps, i), spec, user);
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
	guint count;

	do {
		count = g_hash_table_size(lost);
		for (guint i = 0; i < set->packages->len; i++)
			if (is_lost(set, lost, set->packages->pdata[i]))
				g_hash_table_add(lost, set->packages->pdata[i]);
	} while (count < g_hash_table_size(lost));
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

/* Another builder's package has no step, and goes by its path. */
static const char *step_of(const struct set *set, const struct set_package *package)
{
	for (size_t i = 0; i < json_array_size(set->steps); i++) {
		const json_t *step = json_array_get(set->steps, i);

		if (str_equal(json_get_text(step, "package"), package->path))
			return json_get_text(step, "id") ?: package->path;
	}
	return package->path;
}

static void note_missing(struct set *set, const struct set_package *package)
{
	const char *why = package->tests == TESTS_FAILED ? "its tests failed"
			  : test_result_is_owed(set, package)
				  ? "its tests were not run"
				  : "it needs a package that is left out";
	g_autofree char *subdir = set_package_subdir(package);

	report_warning("%s is %sleft out, as %s", package->path,
		       package->is_optional ? "optional and is " : "", why);
	if (package->is_wheel)
		return;
	set_note_missing(set, package->record->name, subdir);
	if (!package->is_optional)
		sorted_strings_add_unique(set->failed_steps, step_of(set, package));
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

static void shed(struct set *set, GHashTable *lost)
{
	for (guint i = set->packages->len; i-- > 0;) {
		if (!g_hash_table_contains(lost, set->packages->pdata[i]))
			continue;
		note_missing(set, set->packages->pdata[i]);
		g_ptr_array_remove_index(set->packages, i);
	}
	g_autoptr(GPtrArray) products = set_products(set);

	/* Ties alone are no set. */
	if (!products->len)
		g_ptr_array_set_size(set->packages, 0);
	set->complete = false;
	forget_absent(set);
	set_seal(set);
}

void set_shed_stranded(struct set *set)
{
	g_autoptr(GHashTable) lost = g_hash_table_new(NULL, NULL);

	if (!set->complete)
		add_dependents(set, lost);
	if (g_hash_table_size(lost))
		shed(set, lost);
}

void set_shed_optional_failures(struct set *set, unsigned open_gates)
{
	g_autoptr(GHashTable) lost = find_rejected(set, open_gates);

	if (!g_hash_table_size(lost))
		return;
	add_dependents(set, lost);
	if (can_do_without(set, lost))
		shed(set, lost);
}
