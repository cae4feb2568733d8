#include "channel/succession.h"

#include "base/str.h"

/* A key that has had more values than this is taken for a date, a version or the like. */
#define MAX_LASTING_VALUES 12

/* The sets that were given the same lasting values. */
struct tally {
	GPtrArray *values; /* like a set's `given` */
	int unnarrowed;
	GHashTable *narrowed; /* from a variant to a count */
};

struct succession {
	GHashTable *given;
	GHashTable *tallies; /* by their values, joined */
};

static int count_of(GHashTable *counts, const char *key)
{
	return GPOINTER_TO_INT(g_hash_table_lookup(counts, key));
}

/* The table takes the key as it does for any insertion. */
static void count_up(GHashTable *counts, char *key)
{
	g_hash_table_insert(counts, key, GINT_TO_POINTER(count_of(counts, key) + 1));
}

/* Under this key are counted the sets that had KEY=VALUE, or with `whole` false, the key's values.
 */
static char *given_key(const struct set *set, const char *assignment, bool whole)
{
	return g_strdup_printf("%s %s %.*s", *strings_vector(set->platforms) ?: "",
			       set->series ?: "", (int)strcspn(assignment, whole ? "" : "="),
			       assignment);
}

static void count_given(GHashTable *counts, const struct set *set, const char *assignment)
{
	char *key = given_key(set, assignment, true);

	if (!count_of(counts, key))
		count_up(counts, given_key(set, assignment, false));
	count_up(counts, key);
}

GHashTable *succession_count_given(const struct ledger *ledger)
{
	GHashTable *counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < ledger->entries->len; i++) {
		const struct set *set = ((struct ledger_entry *)ledger->entries->pdata[i])->set;

		if (!set->given->len || !g_hash_table_add(seen, set->id))
			continue;
		for (guint j = 0; j < set->given->len; j++)
			count_given(counts, set, set->given->pdata[j]);
	}
	return counts;
}

static void tally_free(void *data)
{
	struct tally *tally = data;

	g_ptr_array_unref(tally->values);
	g_hash_table_unref(tally->narrowed);
	g_free(tally);
}

struct succession *succession_new(GHashTable *given)
{
	struct succession succession = { given, g_hash_table_new_full(g_str_hash, g_str_equal,
								      g_free, tally_free) };

	return g_memdup2(&succession, sizeof succession);
}

void succession_free(struct succession *succession)
{
	g_hash_table_unref(succession->tallies);
	g_free(succession);
}

/* A key's only value, which no other set has had, may well be a date or a job's number. */
static bool is_lasting(const struct succession *succession, const struct set *set,
		       const char *assignment)
{
	g_autofree char *value = given_key(set, assignment, true);
	g_autofree char *key = given_key(set, assignment, false);

	return given_count_like(set->given, assignment) > 1 ||
	       (count_of(succession->given, value) > 1 &&
		count_of(succession->given, key) <= MAX_LASTING_VALUES);
}

static GPtrArray *lasting_values(const struct succession *succession, const struct set *set)
{
	GPtrArray *values = strings_new();

	for (const char *const *value = strings_vector(set->given); *value; value++)
		if (is_lasting(succession, set, *value))
			strings_add(values, *value);
	return values;
}

void succession_add(struct succession *succession, const struct set *set)
{
	g_autoptr(GPtrArray) values = lasting_values(succession, set);
	g_autofree char *key = strings_join(values, "\n");
	struct tally *tally = g_hash_table_lookup(succession->tallies, key);

	if (!tally) {
		tally = g_new(struct tally, 1);
		*tally = (struct tally){ g_steal_pointer(&values),
					 .narrowed = g_hash_table_new(g_str_hash, g_str_equal) };
		g_hash_table_insert(succession->tallies, g_steal_pointer(&key), tally);
	}
	tally->unnarrowed += !set->is_narrowed;
	for (guint i = 0; set->is_narrowed && i < set->variants->len; i++)
		count_up(tally->narrowed, set->variants->pdata[i]);
}

/* A set that was not given a key had the recipe's default, which may be any other value. */
static bool covers(const struct tally *tally, const struct set *set)
{
	for (const char *const *value = strings_vector(tally->values); *value; value++)
		if (!given_count_like(set->given, *value))
			return false;
	for (const char *const *value = strings_vector(set->given); *value; value++)
		if (given_count_like(tally->values, *value) &&
		    !sorted_strings_contain(tally->values, *value))
			return false;
	return true;
}

static int count_in(const struct tally *tally, const struct set *set)
{
	int fewest = set->variants->len ? G_MAXINT : 0;

	for (guint i = 0; i < set->variants->len; i++)
		fewest = MIN(fewest, count_of(tally->narrowed, set->variants->pdata[i]));
	return tally->unnarrowed + fewest;
}

int succession_count(const struct succession *succession, const struct set *set)
{
	GHashTableIter each;
	void *tally;
	int count = 0;

	g_hash_table_iter_init(&each, succession->tallies);
	while (g_hash_table_iter_next(&each, NULL, &tally))
		count += covers(tally, set) ? count_in(tally, set) : 0;
	return count;
}
