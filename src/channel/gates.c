#include "channel/gates.h"

#include "base/report.h"
#include "base/str.h"
#include "channel/baseline.h"
#include "channel/ledger_query.h"
#include "channel/test_results.h"
#include "conda/provenance.h"
#include "conda/wheel.h"

#define PACKAGES_SHOWN 4

/* A set is judged on each of its platforms, against what the series has had there. */
struct candidate {
	const struct set *set;
	const char *platform;
	const GPtrArray *baseline; /* see baseline_sets */
	const char *label;
};

/* Each objection says what is wrong with the set, or returns NULL. */

static char *object_to_incomplete(const struct candidate *candidate)
{
	g_autofree char *missing = set_missing_text(candidate->set);

	if (candidate->set->complete)
		return NULL;
	return g_strdup_printf("it is incomplete: it lacks %s", missing);
}

static const char *user_of(const struct set *set, const struct provenance_source *source)
{
	for (guint i = 0; i < set->packages->len; i++) {
		const struct set_package *package = set->packages->pdata[i];

		if ((package->sources && g_ptr_array_find(package->sources, source, NULL)) ||
		    (package->declared && g_ptr_array_find(package->declared, source, NULL)))
			return package->record->name;
	}
	return NULL;
}

static char *object_to_mixed_commits(const struct candidate *candidate)
{
	g_autoptr(GPtrArray) sources = set_sources(candidate->set);

	for (guint i = 0; i < sources->len; i++) {
		for (guint j = 0; j < i; j++) {
			const struct provenance_source *a = sources->pdata[j],
						       *b = sources->pdata[i];

			if (!str_equal(a->commit, b->commit) &&
			    provenance_sources_have_one_upstream(a, b))
				return g_strdup_printf(
					"it has %s at two commits: %s in %s, and %s in %s", a->name,
					a->commit, user_of(candidate->set, a), b->commit,
					user_of(candidate->set, b));
		}
	}
	return NULL;
}

static char *object_to_dirty(const struct candidate *candidate)
{
	for (guint i = 0; i < candidate->set->packages->len; i++) {
		const struct set_package *package = candidate->set->packages->pdata[i];

		for (guint j = 0; package->sources && j < package->sources->len; j++) {
			const struct provenance_source *source = package->sources->pdata[j];

			if (source->dirty)
				return g_strdup_printf("%s was built from a dirty source: %s had "
						       "uncommitted changes",
						       package->record->name, source->name);
		}
	}
	return NULL;
}

/* Among the set's packages that are one product with `product`. */
static const char *highest_version(const struct set *set, const struct set_package *product,
				   const char *platform)
{
	const char *highest = NULL;

	for (guint i = 0; i < set->packages->len; i++) {
		const struct set_package *package = set->packages->pdata[i];

		if (set_packages_are_one_product(package, product) &&
		    set_package_is_for(package, platform) &&
		    (!highest ||
		     set_package_compare_versions(product, package->record->version, highest) > 0))
			highest = package->record->version;
	}
	return highest;
}

/* No output has made a loose wheel, whatever its name. */
static const char *output_of(const struct set_package *package)
{
	return package->is_wheel ? package->output ?: "-" : package->record->name;
}

/* False if --variant left out of `set` every variant that `other` has of this output. */
static bool competes_with(const struct set *set, const struct set *other, const char *name)
{
	g_autofree char *prefix = g_strconcat(name, " ", NULL);

	for (guint i = 0; i < other->variants->len; i++) {
		const char *variant = other->variants->pdata[i];

		if ((str_equal(variant, name) || g_str_has_prefix(variant, prefix)) &&
		    !set_leaves_out_variant(set, variant))
			return true;
	}
	return !other->variants->len;
}

/* The version that the series last published of the variants that the set is meant to have. */
static const char *version_to_beat(const struct candidate *candidate,
				   const struct set_package *product)
{
	const char *name = output_of(product);

	for (guint i = 0; i < candidate->baseline->len; i++) {
		const struct set *before = candidate->baseline->pdata[i];
		const char *version = highest_version(before, product, candidate->platform);

		if (version ? competes_with(candidate->set, before, name)
			    : !set_leaves_out_output(before, name))
			return version;
	}
	return NULL;
}

/* Variants differ in their wheels' local versions, and the highest may be among those left out. */
static bool is_older(const struct set *set, const struct set_package *product, const char *version,
		     const char *newest)
{
	bool may_lack_variant =
		product->is_wheel &&
		(set->is_narrowed || strings_contain(set->missing, output_of(product)));
	g_autofree char *bar = g_strndup(newest, strcspn(newest, may_lack_variant ? "+" : ""));

	return set_package_compare_versions(product, version, bar) < 0;
}

/* A release may well be a fix to an older version. */
static char *object_to_older(const struct candidate *candidate)
{
	g_autoptr(GPtrArray) products = set_products(candidate->set);

	for (guint i = 0; !str_equal(candidate->label, LABEL_MAIN) && i < products->len; i++) {
		const struct set_package *product = products->pdata[i];
		g_autofree char *name = set_package_title(product);
		const char *version = highest_version(candidate->set, product, candidate->platform);
		const char *newest = version_to_beat(candidate, product);

		if (version && newest && is_older(candidate->set, product, version, newest))
			return g_strdup_printf(
				"%s %s is older than %s, the newest of its series on "
				"%s, so no solver would pick it",
				name, version, newest, candidate->label);
	}
	return NULL;
}

/* What the set admits to missing is the business of the gate for incomplete sets. */
static bool is_dropped(const struct candidate *candidate, const struct set *before,
		       const struct set_package *product)
{
	const struct set *set = candidate->set;
	const char *name = output_of(product);
	g_autofree char *title = set_package_title(product);

	return highest_version(before, product, candidate->platform) &&
	       !highest_version(set, product, candidate->platform) &&
	       !set_is_missing_on(set, name, candidate->platform) &&
	       !set_leaves_out_output(set, name) && !strings_contain(set->published_beside, title);
}

/* What the baseline's set at this place has, and the candidate should have too. */
static GPtrArray *find_dropped(const struct candidate *candidate, guint place)
{
	const struct set *set = candidate->set, *before = candidate->baseline->pdata[place];
	g_autoptr(GPtrArray) had = set_products(before);
	GPtrArray *dropped = strings_new();

	for (guint i = 0; i < had->len; i++) {
		g_autofree char *title = set_package_title(had->pdata[i]);

		if (is_dropped(candidate, before, had->pdata[i]) &&
		    baseline_leaves_out(candidate->baseline, place, set_leaves_out_output,
					output_of(had->pdata[i])))
			strings_addf(dropped, set->platforms->len > 1 ? "%s on %s" : "%s", title,
				     candidate->platform);
	}
	for (const char *const *name = strings_vector(before->platforms); !place && *name; name++)
		if (!set_has_platform(set, *name))
			strings_addf(dropped, "the platform %s", *name);
	return dropped;
}

static char *object_to_dropped(const struct candidate *candidate)
{
	for (guint i = 0; i < candidate->baseline->len; i++) {
		const struct set *before = candidate->baseline->pdata[i];
		g_autoptr(GPtrArray) dropped = find_dropped(candidate, i);
		g_autofree char *names = strings_join(dropped, ", ");

		if (dropped->len)
			return g_strdup_printf("it lacks %s, which %s complete set of its series "
					       "had (%s, %s)",
					       names, i ? "an earlier" : "the newest",
					       set_version(before), before->id);
	}
	return NULL;
}

/* NULL if there are no `paths`. */
static char *describe_tests(const GPtrArray *paths, const char *fate)
{
	g_autofree char *list = strings_join_first(paths, PACKAGES_SHOWN, ", ");

	return paths->len ? g_strdup_printf("the tests of %s %s", list, fate) : NULL;
}

static char *object_to_failed_tests(const struct candidate *candidate)
{
	g_autoptr(GPtrArray) paths = test_results_failed(candidate->set);

	return describe_tests(paths, "failed");
}

static char *object_to_untested(const struct candidate *candidate)
{
	g_autoptr(GPtrArray) paths = test_results_owed(candidate->set);
	g_autofree char *fate = g_strdup_printf(
		"were not run, though %s: run `pkgtool test DIR`, and publish DIR",
		candidate->set->requires_tests ? "require_tests asks for it"
					       : "their build left them to a test job");

	return describe_tests(paths, fate);
}

void gates_report_late_failures(const struct ledger *ledger, const struct set *set,
				const char *label)
{
	const struct ledger_entry *entry = ledger_find(ledger, label, set->id);
	g_autofree char *failures = object_to_failed_tests(&(struct candidate){ set });

	if (failures && entry && ledger_entry_is_shown(entry) && !set->is_rehearsed)
		report_warning("set %s is on %s already, and %s\n"
			       "hint: `pkgtool withdraw %s` takes it off",
			       set->id, label, failures, set->id);
}

static const struct {
	enum gate gate;
	const char *option;
	char *(*object)(const struct candidate *candidate);
} gates[] = {
	{ GATE_INCOMPLETE, GATE_INCOMPLETE_OPTION, object_to_incomplete },
	{ GATE_MIXED_COMMITS, GATE_MIXED_COMMITS_OPTION, object_to_mixed_commits },
	{ GATE_DIRTY, GATE_DIRTY_OPTION, object_to_dirty },
	{ GATE_OLDER, GATE_OLDER_OPTION, object_to_older },
	{ GATE_DROPPED, GATE_DROPPED_OPTION, object_to_dropped },
	{ GATE_FAILED_TESTS, GATE_FAILED_TESTS_OPTION, object_to_failed_tests },
	{ GATE_UNTESTED, GATE_UNTESTED_OPTION, object_to_untested },
};

static char *first_objection(const struct ledger *ledger, const struct set *set, const char *label,
			     char *(*object)(const struct candidate *candidate))
{
	char *objection = NULL;

	for (guint i = 0; !objection && i < MAX(set->platforms->len, 1); i++) {
		const char *platform = strings_vector(set->platforms)[i] ?: "noarch";
		g_autoptr(GPtrArray) baseline = baseline_sets(
			ledger, &(struct series){ set->series, label, STRV(platform) });

		objection = object(&(struct candidate){ set, platform, baseline, label });
	}
	return objection;
}

bool gates_check(const struct ledger *ledger, const struct set *set, const char *label,
		 unsigned open_gates, GError **error)
{
	g_autoptr(GString) objections = g_string_new(NULL);
	g_autoptr(GString) overrides = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(gates); i++) {
		g_autofree char *objection =
			open_gates & gates[i].gate
				? NULL
				: first_objection(ledger, set, label, gates[i].object);

		if (!objection)
			continue;
		g_string_append_printf(objections, "\n  %s", objection);
		g_string_append_printf(overrides, " --%s", gates[i].option);
	}
	if (!objections->len)
		return true;
	fail(error, ERR_FAILED, "set %s is refused, and nothing was uploaded:%s", set->id,
	     objections->str);
	return fail_hint(error, "if that is what you want, add%s", overrides->str);
}

bool gates_check_night(const struct set *set, GError **error)
{
	if (!set->failed_steps->len)
		return true;
	g_autofree char *list = strings_join_first(set->failed_steps, PACKAGES_SHOWN, ", ");

	fail(error, ERR_FAILED,
	     "set %s is refused, and nothing was uploaded:\n  it lacks steps that are not "
	     "optional: %s",
	     set->id, list);
	return fail_hint(error, "to publish the rest all the same, give --" GATE_INCOMPLETE_OPTION
				" without --record-failure");
}

void gates_add_overrides(const struct ledger *ledger, const struct set *set, const char *label,
			 GPtrArray *words)
{
	for (size_t i = 0; i < G_N_ELEMENTS(gates); i++)
		if (!gates_check(ledger, set, label, ~(unsigned)gates[i].gate, NULL))
			strings_addf(words, "--%s", gates[i].option);
}

static bool fail_taken(const struct set_package *package, const char *place, const char *sha256,
		       int64_t highest, GError **error)
{
	fail(error, ERR_CONFLICT, "%s is already taken in %s by other bytes (SHA-256 %s, not %s)",
	     package->path, place, str_empty(sha256) ? "unknown" : sha256, package->record->sha256);
	if (package->is_wheel && !package->output)
		return fail_hint(error, "a published name is never reused: give the wheel another "
					"version or build tag");
	return fail_hint(error,
			 "a published name is never reused: build again with --%sbuild-num %lld",
			 package->is_wheel ? "wheel-" : "",
			 (long long)(MAX(highest, package->record->build_number) + 1ULL));
}

bool fail_name_taken(const struct set_package *package, const char *place, const char *sha256,
		     GError **error)
{
	return fail_taken(package, place, sha256, -1, error);
}

/* To an installer, Demo-1.0 and demo-1.0.0 are one name. */
static bool is_rival_wheel(const struct set_package *other, const struct set_package *wheel)
{
	return set_packages_are_one_product(other, wheel) &&
	       str_equal(other->record->build, wheel->record->build) &&
	       !str_equal(other->record->sha256, wheel->record->sha256) &&
	       wheel_version_compare(other->record->version, wheel->record->version) == 0;
}

static bool check_wheel_name(const struct ledger *ledger, const struct set_package *wheel,
			     GError **error)
{
	for (guint i = 0; i < ledger->entries->len; i++) {
		const struct set *set =
			((const struct ledger_entry *)ledger->entries->pdata[i])->set;

		for (guint j = 0; j < set->packages->len; j++) {
			const struct set_package *other = set->packages->pdata[j];

			if (is_rival_wheel(other, wheel))
				return fail_taken(wheel, "the ledger", other->record->sha256,
						  ledger_highest_wheel_number(ledger), error);
		}
	}
	return true;
}

static bool check_name(const struct ledger *ledger, const struct set_package *package,
		       GError **error)
{
	const struct package_record *record = package->record;
	const struct set_package *holder = ledger_find_taken(ledger, package->path);

	return !holder || str_equal(holder->record->sha256, record->sha256) ||
	       fail_taken(package, "the ledger", holder->record->sha256,
			  ledger_highest_build_number(ledger, record->name, record->version),
			  error);
}

bool gates_check_names(const struct ledger *ledger, const struct set *set, GError **error)
{
	for (guint i = 0; i < set->packages->len; i++) {
		const struct set_package *package = set->packages->pdata[i];

		if (!(package->is_wheel ? check_wheel_name : check_name)(ledger, package, error))
			return false;
	}
	return true;
}
