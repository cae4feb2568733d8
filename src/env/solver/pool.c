#include "env/solver/pool.h"

#include "base/str.h"
#include "conda/match_spec.h"
#include "conda/version.h"
#include "env/solver/virtual_packages.h"

/* Candidates to try before giving up. It also bounds the depth of the search. */
#define MAX_TRIES 2000

struct pool {
	GPtrArray *lists;
	GHashTable *by_name; /* to an array of struct local_package, the best first */
};

struct pool *pool_new(void)
{
	struct pool *pool = g_new0(struct pool, 1);

	pool->lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	pool->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
					      (GDestroyNotify)g_ptr_array_unref);
	return pool;
}

void pool_free(struct pool *pool)
{
	if (!pool)
		return;
	g_hash_table_unref(pool->by_name);
	g_ptr_array_unref(pool->lists);
	g_free(pool);
}

static int compare_numbers(json_int_t a, json_int_t b)
{
	return (a > b) - (a < b);
}

static json_int_t tracked_features(const json_t *record)
{
	g_auto(GStrv) words =
		g_strsplit_set(json_get_text(record, "track_features") ?: "", ", ", -1);

	return g_strv_length(words) +
	       (json_int_t)json_array_size(json_object_get(record, "track_features"));
}

/* A solver's preferences, in its order. */
static int better_first(const void *left, const void *right)
{
	const json_t *a = (*(const struct local_package *const *)left)->record;
	const json_t *b = (*(const struct local_package *const *)right)->record;
	int order = compare_numbers(tracked_features(a), tracked_features(b));

	order = order ?: version_compare(json_get_text(b, "version"), json_get_text(a, "version"));
	order = order
			?: compare_numbers(json_get_int(b, "build_number"),
					   json_get_int(a, "build_number"));
	order = order
			?: compare_numbers(json_get_int(b, "timestamp"),
					   json_get_int(a, "timestamp"));
	return order ?: g_strcmp0(json_get_text(b, "build"), json_get_text(a, "build"));
}

void pool_add(struct pool *pool, const GPtrArray *packages)
{
	g_autoptr(GHashTable) added = g_hash_table_new(NULL, NULL);
	GHashTableIter iterator;
	void *list;

	g_ptr_array_add(pool->lists, g_ptr_array_ref((GPtrArray *)packages));
	for (guint i = 0; i < packages->len; i++) {
		struct local_package *package = packages->pdata[i];
		const char *name = json_get_text(package->record, "name");
		GPtrArray *candidates = g_hash_table_lookup(pool->by_name, name);

		if (!candidates) {
			candidates = g_ptr_array_new();
			g_hash_table_insert(pool->by_name, (char *)name, candidates);
			g_hash_table_add(added, candidates);
		}
		if (g_hash_table_contains(added, candidates))
			g_ptr_array_add(candidates, package);
	}
	g_hash_table_iter_init(&iterator, added);
	while (g_hash_table_iter_next(&iterator, &list, NULL))
		g_ptr_array_sort(list, better_first);
}

/* True unless `record` has constraints that `other` breaks. */
static bool allows(const json_t *record, const json_t *other)
{
	const json_t *constraints = json_object_get(record, "constrains");

	for (size_t i = 0; i < json_array_size(constraints); i++) {
		const char *text = json_string_value(json_array_get(constraints, i));
		g_autoptr(MatchSpec) spec = text ? match_spec_parse(text, NULL) : NULL;

		if (!spec || (virtual_package_known(spec->name) && !virtual_package_matches(spec)))
			return false;
		if (str_equal(spec->name, json_get_text(other, "name")) &&
		    !match_spec_matches_record(spec, other))
			return false;
	}
	return true;
}

static bool agrees_with_all(const json_t *record, const GPtrArray *chosen)
{
	for (guint i = 0; i < chosen->len; i++) {
		const struct local_package *other = chosen->pdata[i];

		if (!allows(record, other->record) || !allows(other->record, record))
			return false;
	}
	return true;
}

struct search {
	const struct pool *pool;
	GPtrArray *wanted; /* string list: the request, then what the chosen depend on */
	GPtrArray *chosen;
	unsigned tries;
};

static const struct local_package *chosen_for(const struct search *search, const char *name)
{
	for (guint i = 0; i < search->chosen->len; i++) {
		const struct local_package *package = search->chosen->pdata[i];

		if (str_equal(json_get_text(package->record, "name"), name))
			return package;
	}
	return NULL;
}

static bool satisfy_from(struct search *search, guint next);

static bool try_candidate(struct search *search, guint next, struct local_package *candidate)
{
	g_autoptr(GPtrArray) depends =
		json_to_strings(json_object_get(candidate->record, "depends"));
	guint wanted_before = search->wanted->len;

	if (++search->tries > MAX_TRIES || !allows(candidate->record, NULL) ||
	    !agrees_with_all(candidate->record, search->chosen))
		return false;
	g_ptr_array_add(search->chosen, candidate);
	strings_add_all(search->wanted, strings_vector(depends));
	if (satisfy_from(search, next))
		return true;
	g_ptr_array_set_size(search->wanted, (gint)wanted_before);
	g_ptr_array_remove_index(search->chosen, search->chosen->len - 1);
	return false;
}

static bool satisfy_from(struct search *search, guint next)
{
	for (; next < search->wanted->len; next++) {
		g_autoptr(MatchSpec) spec = match_spec_parse(search->wanted->pdata[next], NULL);

		if (!spec)
			return false;
		const GPtrArray *candidates =
			g_hash_table_lookup(search->pool->by_name, spec->name);
		const struct local_package *chosen = chosen_for(search, spec->name);

		if (chosen && !match_spec_matches_record(spec, chosen->record))
			return false;
		if (chosen || !candidates)
			continue;
		for (guint i = 0; i < candidates->len; i++) {
			struct local_package *candidate = candidates->pdata[i];

			if (match_spec_matches_record(spec, candidate->record) &&
			    try_candidate(search, next + 1, candidate))
				return true;
		}
		return false;
	}
	return true;
}

static GPtrArray *specs_left_over(const struct search *search)
{
	GPtrArray *rest = strings_new();

	for (guint i = 0; i < search->wanted->len; i++) {
		g_autoptr(MatchSpec) spec = match_spec_parse(search->wanted->pdata[i], NULL);

		if (!chosen_for(search, spec->name) && !virtual_package_matches(spec))
			strings_add_unique(rest, search->wanted->pdata[i]);
	}
	strings_sort(rest);
	return rest;
}

struct pool_choice *pool_choose(const struct pool *pool, const GPtrArray *specs)
{
	g_autoptr(GPtrArray) wanted = strings_new();
	g_autoptr(GPtrArray) chosen = g_ptr_array_new();
	struct search search = { pool, wanted, chosen };

	strings_add_all(wanted, strings_vector(specs));
	if (!satisfy_from(&search, 0))
		return NULL;
	struct pool_choice *choice = g_new0(struct pool_choice, 1);

	choice->rest = specs_left_over(&search);
	choice->packages = g_steal_pointer(&chosen);
	return choice;
}

void pool_choice_free(struct pool_choice *choice)
{
	if (!choice)
		return;
	g_ptr_array_unref(choice->packages);
	g_ptr_array_unref(choice->rest);
	g_free(choice);
}

bool pool_choice_fits(const struct pool *pool, const struct pool_choice *choice,
		      const json_t *records)
{
	for (size_t i = 0; i < json_array_size(records); i++) {
		const json_t *record = json_array_get(records, i);

		if (g_hash_table_contains(pool->by_name, json_get_text(record, "name") ?: "") ||
		    !agrees_with_all(record, choice->packages))
			return false;
	}
	return true;
}
