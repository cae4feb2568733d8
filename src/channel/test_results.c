#include "channel/test_results.h"

#include "base/fs.h"
#include "base/str.h"

static const enum test_outcome worst_first[] = { TESTS_FAILED, TESTS_NOT_RUN, TESTS_FLAKY,
						 TESTS_PASSED };

static bool were_run(const struct set_package *package)
{
	return package->tests == TESTS_PASSED || package->tests == TESTS_FLAKY ||
	       package->tests == TESTS_FAILED;
}

static void copy_result(struct set_package *to, const struct set_package *from)
{
	to->tests = from->tests;
	to->tested_at = from->tested_at;
}

/* The later run decides. A pass from the step cache has no time, so it undoes no failure. */
static bool supersedes(const struct set_package *news, const struct set_package *known)
{
	if (!were_run(news))
		return known->tests == TESTS_UNKNOWN && news->tests != TESTS_UNKNOWN;
	if (!were_run(known))
		return true;
	return news->tested_at != known->tested_at
		       ? news->tested_at > known->tested_at
		       : news->tests == TESTS_FAILED && known->tests != TESTS_FAILED;
}

static size_t merit(const struct set_package *package)
{
	size_t place = 0;

	while (place < G_N_ELEMENTS(worst_first) && worst_first[place] != package->tests)
		place++;
	return place;
}

/* All required packages must pass. Of optional ones, one is enough, as the rest can be left out. */
static bool has_more_say(const struct set_package *package, const struct set_package *other)
{
	if (package->is_optional != other->is_optional)
		return other->is_optional;
	return package->is_optional ? merit(package) > merit(other) : merit(package) < merit(other);
}

static void settle_wheel(const struct set *set, struct set_package *wheel)
{
	const struct set_package *decisive = NULL;
	int64_t latest = 0;

	for (guint i = 0; i < set->packages->len; i++) {
		const struct set_package *package = set->packages->pdata[i];

		if (!sorted_strings_contain(wheel->made_with, package->path))
			continue;
		latest = MAX(latest, package->tested_at);
		if (!decisive || has_more_say(package, decisive))
			decisive = package;
	}
	if (!decisive)
		return;
	wheel->is_optional = decisive->is_optional;
	wheel->tests = decisive->tests;
	wheel->tested_at = decisive->tested_at ? latest : 0;
}

void test_results_settle_wheels(struct set *set)
{
	for (guint i = 0; i < set->packages->len; i++)
		if (((const struct set_package *)set->packages->pdata[i])->is_wheel)
			settle_wheel(set, set->packages->pdata[i]);
}

void test_results_record(struct set *set, struct set_package *package, enum test_outcome outcome)
{
	package->tests = outcome;
	/* The last run may have been on a machine whose clock is ahead. */
	package->tested_at = were_run(package) ? MAX(g_get_real_time(), package->tested_at + 1) : 0;
	test_results_settle_wheels(set);
}

void test_results_join(struct set_package *package, const struct set_package *copy)
{
	bool one_failed = (package->tests == TESTS_FAILED) != (copy->tests == TESTS_FAILED);

	if (one_failed ? copy->tests == TESTS_FAILED : supersedes(copy, package))
		copy_result(package, copy);
}

static void recall_from(const struct set *other, struct set_package *package)
{
	const struct set_package *same = other ? set_find(other, package->path) : NULL;

	if (same && str_equal(same->record->sha256, package->record->sha256) &&
	    supersedes(same, package))
		copy_result(package, same);
}

static struct set *read_results(const char *folder, const char *name)
{
	g_autofree char *path = path_join(folder, name);
	g_autoptr(json_t) json = json_read(path, NULL);

	return json ? set_from_json(json, path, NULL) : NULL;
}

struct set *test_results_read_loose(const char *folder)
{
	return read_results(folder, LOOSE_RESULTS_FILE);
}

void test_results_find_beside(struct set_package *package)
{
	g_autofree char *folder = g_path_get_dirname(package->file);

	for (const char *const *name =
		     STRV("../" SET_FILE, "../" LOOSE_RESULTS_FILE, LOOSE_RESULTS_FILE);
	     *name; name++) {
		g_autoptr(Set) set = read_results(folder, *name);

		recall_from(set, package);
	}
}

static GHashTable *packages_by_hash(const struct set *set)
{
	GHashTable *packages = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < set->packages->len; i++) {
		struct set_package *package = set->packages->pdata[i];

		if (!package->is_tie)
			g_hash_table_insert(packages, (void *)package->record->sha256, package);
	}
	return packages;
}

void test_results_recall(const struct ledger *ledger, struct set *set)
{
	g_autoptr(GHashTable) packages = packages_by_hash(set);

	for (guint i = 0; i < ledger->entries->len; i++) {
		const struct set *held = ((struct ledger_entry *)ledger->entries->pdata[i])->set;

		for (guint j = 0; j < held->packages->len; j++) {
			const struct set_package *known = held->packages->pdata[j];
			struct set_package *package =
				g_hash_table_lookup(packages, known->record->sha256);

			if (package && supersedes(known, package))
				copy_result(package, known);
		}
	}
}

/* That a package passed once more is not worth a write, and nor is that it is still untested. */
static bool is_news(const struct set_package *package, const struct set_package *known)
{
	return (package->tests != known->tests || package->tests == TESTS_FAILED) &&
	       package->tests != TESTS_NOT_RUN && supersedes(package, known);
}

bool test_results_enter(struct ledger *ledger, const struct set *set)
{
	g_autoptr(GHashTable) packages = packages_by_hash(set);
	bool is_changed = false;

	for (guint i = 0; i < ledger->entries->len; i++) {
		struct ledger_entry *entry = ledger->entries->pdata[i];

		for (guint j = 0; j < entry->set->packages->len; j++) {
			struct set_package *known = entry->set->packages->pdata[j];
			const struct set_package *package =
				g_hash_table_lookup(packages, known->record->sha256);

			if (!package || !is_news(package, known))
				continue;
			copy_result(known, package);
			ledger_entry_store_tests(ledger, entry, known);
			is_changed = true;
		}
	}
	return is_changed;
}

static bool has_failed(const struct set *set G_GNUC_UNUSED, const struct set_package *package)
{
	return package->tests == TESTS_FAILED;
}

static bool is_lacking(const struct set_package *package)
{
	return !package->is_tie && !package->is_wheel && !were_run(package) &&
	       package->tests != TESTS_NONE;
}

bool test_result_is_owed(const struct set *set, const struct set_package *package)
{
	return (set->requires_tests || package->awaits_tests) && is_lacking(package);
}

static GPtrArray *paths_where(const struct set *set,
			      bool (*holds)(const struct set *, const struct set_package *))
{
	GPtrArray *paths = strings_new();

	for (guint i = 0; i < set->packages->len; i++) {
		const struct set_package *package = set->packages->pdata[i];

		if (holds(set, package))
			strings_add(paths, package->path);
	}
	return paths;
}

GPtrArray *test_results_failed(const struct set *set)
{
	return paths_where(set, has_failed);
}

GPtrArray *test_results_owed(const struct set *set)
{
	return paths_where(set, test_result_is_owed);
}

static guint count_outcome(const GPtrArray *packages, enum test_outcome outcome)
{
	guint count = 0;

	for (guint i = 0; i < packages->len; i++)
		count += ((const struct set_package *)packages->pdata[i])->tests == outcome;
	return count;
}

char *test_results_describe(const GPtrArray *packages)
{
	g_autoptr(GPtrArray) parts = strings_new();
	guint testable = 0;

	for (guint i = 0; i < packages->len; i++) {
		const struct set_package *package = packages->pdata[i];

		testable += !package->is_tie && package->tests != TESTS_NONE;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(worst_first); i++) {
		guint count = count_outcome(packages, worst_first[i]);

		if (count && count == testable)
			return g_strdup(test_outcome_name(worst_first[i]));
		if (count)
			strings_addf(parts, "%u %s", count, test_outcome_name(worst_first[i]));
	}
	return parts->len ? strings_join(parts, ", ") : NULL;
}

enum test_outcome test_results_worst(const GPtrArray *packages)
{
	for (size_t i = 0; i < G_N_ELEMENTS(worst_first); i++)
		if (count_outcome(packages, worst_first[i]))
			return worst_first[i];
	return TESTS_UNKNOWN;
}
