#include "base/str.h"
#include "channel/delivery.h"
#include "channel/ledger.h"
#include "channel/ledger_query.h"
#include "unit.h"

#define TIE "_engine_commit"
#define TIE_BUILD "gaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"

static const struct series nightlies = { "demo", "nightly", STRV("linux-64") };

static void add(struct set *set, const char *subdir, const char *name, int number,
		const char *needs)
{
	bool tie = str_equal(name, TIE);
	g_autofree char *path = g_strdup_printf("%s/%s-%d.conda", subdir, name, number);
	g_autoptr(json_t) stored =
		json_pack("{s:s, s:s, s:s, s:i, s:s, s:[s*]}", "name", name, "version",
			  tie ? "0" : "1.0", "build", tie ? TIE_BUILD : "h0", "build_number",
			  number, "sha256", "00", "depends", needs);

	struct package_record *record = package_record_from_json(stored);

	set_add(set, path, record, NULL)->listed = record;
}

TEST(waves_follow_dependencies_and_outlast_a_cycle)
{
	g_autoptr(Set) set = set_new();
	g_autoptr(GString) seen = g_string_new(NULL);

	add(set, "linux-64", "hen", 0, "egg");
	add(set, "linux-64", "egg", 0, "hen");
	add(set, "linux-64", "profiler", 0, "demo ==1.0");
	add(set, "linux-64", "demo", 0, "zlib");
	add(set, "linux-64", "demo", 1, NULL);
	add(set, "noarch", TIE, 0, NULL);
	g_autoptr(GPtrArray) waves = order_waves(set);

	for (guint i = 0; i < waves->len; i++) {
		const GPtrArray *wave = waves->pdata[i];

		g_string_append_printf(seen, " %s*%u",
				       ((struct set_package *)wave->pdata[0])->record->name,
				       wave->len);
	}
	assert_string_equal(seen->str, " " TIE "*1 demo*2 profiler*1 hen*1 egg*1");
}

TEST(an_id_follows_from_the_bytes_in_any_order)
{
	g_autoptr(Set) one = set_new();
	g_autoptr(Set) other = set_new();

	add(one, "linux-64", "a", 0, NULL);
	add(one, "linux-64", "b", 0, NULL);
	add(other, "linux-64", "b", 0, NULL);
	add(other, "linux-64", "a", 0, NULL);
	set_seal(one);
	set_seal(other);
	assert_string_equal(one->id, other->id);
	struct set_package *package = set_find(other, "linux-64/a-0.conda");

	package_record_unref(package->record);
	package->record = package_record_new("a", "1.0", "h0", 0, "10", 0);
	set_seal(other);
	assert_string_not_equal(one->id, other->id);
}

static struct ledger_entry *record_night(struct ledger *ledger, int number, const char *digest,
					 bool complete, enum entry_state state)
{
	g_autoptr(Set) set = set_new();

	add(set, "linux-64", "demo", number, NULL);
	set->series = g_strdup(nightlies.name);
	strings_add_all(set->platforms, nightlies.platforms);
	set->input_digest = g_strdup(digest);
	set->complete = complete;
	set_seal(set);
	struct ledger_entry *entry = ledger_append(ledger, set, nightlies.label, NULL);

	ledger_entry_set_state(entry, state);
	return entry;
}

static bool has_digest(const struct ledger_entry *entry, const void *digest)
{
	return str_equal(entry->set->input_digest, digest);
}

static struct precedent precedent_of(const struct ledger *ledger, const char *digest)
{
	return ledger_find_precedent(ledger, &nightlies, has_digest, digest);
}

TEST(the_ledger_decides_what_is_new)
{
	const char *empty = "{\"format\": 1, \"sets\": []}";
	g_autoptr(Ledger) ledger = ledger_parse(empty, strlen(empty), "ledger", NULL);

	record_night(ledger, 7, "pruned", true, ENTRY_PRUNED);
	const struct ledger_entry *whole = record_night(ledger, 1, "whole", true, ENTRY_PUBLISHED);
	struct ledger_entry *bad = record_night(ledger, 3, "bad", false, ENTRY_WITHDRAWN);

	ledger_entry_set_reason(bad, "it crashes");
	assert_ptr_equal(precedent_of(ledger, "whole").built, whole);
	assert_null(precedent_of(ledger, "pruned").built);
	assert_null(ledger_find_precedent(ledger,
					  &(struct series){ "demo", "rc", STRV("linux-64") },
					  has_digest, "whole")
			    .built);
	const struct ledger_entry *cut = record_night(ledger, 2, "cut", true, ENTRY_PUBLISHING);
	const struct ledger_entry *partial =
		record_night(ledger, 4, "partial", false, ENTRY_PUBLISHED);

	assert_null(precedent_of(ledger, "whole").built);
	assert_ptr_equal(precedent_of(ledger, "bad").built, bad);
	assert_null(precedent_of(ledger, "partial").built);
	assert_ptr_equal(precedent_of(ledger, "partial").incomplete, partial);
	assert_null(precedent_of(ledger, "cut").built);
	assert_ptr_equal(precedent_of(ledger, "cut").interrupted, cut);
	assert_ptr_equal(ledger_newest_complete(ledger, &nightlies), whole);
	assert_int_equal(ledger_highest_build_number(ledger, "demo", "1.00"), 7);
	assert_int_equal(ledger_highest_build_number(ledger, "demo", "2.0"), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(waves_follow_dependencies_and_outlast_a_cycle),
		cmocka_unit_test(an_id_follows_from_the_bytes_in_any_order),
		cmocka_unit_test(the_ledger_decides_what_is_new),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
