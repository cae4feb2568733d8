#include "channel/lost_variants.h"

#include "base/report.h"
#include "base/str.h"
#include "channel/baseline.h"

#define VARIANTS_SHOWN 8

/* True if `special` has every word of `general`, which are in the same order. */
static bool is_case_of(const char *special, const char *general)
{
	g_auto(GStrv) words = g_strsplit(special, " ", -1);
	g_auto(GStrv) wanted = g_strsplit(general, " ", -1);
	char **next = wanted;

	for (char **word = words; *word && *next; word++)
		next += str_equal(*word, *next);
	return !*next;
}

static guint count_cases(const GPtrArray *variants, const char *general)
{
	guint count = 0;

	for (guint i = 0; i < variants->len; i++)
		count += is_case_of(variants->pdata[i], general);
	return count;
}

/* A variant gets another name when its recipe starts to read a key, or stops. */
static bool is_renamed(const char *variant, const GPtrArray *had, const struct set *set)
{
	for (const char *const *now = strings_vector(set->variants); *now; now++)
		if (!sorted_strings_contain(had, *now) &&
		    (is_case_of(*now, variant) ||
		     (is_case_of(variant, *now) && count_cases(had, *now) == 1)))
			return true;
	return false;
}

/* The variant's name without the values that the set was given. NULL if it was given others. */
static char *without_given(const char *variant, const struct set *set)
{
	g_auto(GStrv) words = g_strsplit(variant, " ", -1);
	g_autoptr(GPtrArray) rest = strings_new();

	for (char **word = words; *word; word++) {
		guint values = given_count_like(set->given, *word);

		if (values && !sorted_strings_contain(set->given, *word))
			return NULL;
		if (values != 1)
			strings_add(rest, *word);
	}
	return strings_join(rest, " ");
}

static GPtrArray *variants_of_series(const struct ledger *ledger, const struct series *series)
{
	g_autoptr(GPtrArray) baseline = baseline_sets(ledger, series);
	GPtrArray *variants = strings_new();

	for (guint i = 0; i < baseline->len; i++) {
		const struct set *before = baseline->pdata[i];

		for (const char *const *name = strings_vector(before->variants); *name; name++)
			if (baseline_leaves_out(baseline, i, set_leaves_out_variant, *name))
				sorted_strings_add_unique(variants, *name);
	}
	return variants;
}

static void warn_of_variants(const struct set *set, const GPtrArray *variants, const char *why)
{
	guint count = variants->len;

	if (!count)
		return;
	g_autofree char *list = strings_join_first(variants, VARIANTS_SHOWN, "\n  ");

	report_warning("set %s lacks %u variant%s that its series had: %s\n  %s", set->id, count,
		       count == 1 ? "" : "s", why, list);
}

void lost_variants_report(const struct ledger *ledger, const struct set *set, const char *label)
{
	if (set->is_rehearsed || !set->variants->len || ledger_find(ledger, label, set->id))
		return;
	g_autoptr(GPtrArray) had = variants_of_series(
		ledger, &(struct series){ set->series, label, strings_vector(set->platforms) });
	g_autoptr(GPtrArray) left_out = strings_new();
	g_autoptr(GPtrArray) dropped = strings_new();

	for (const char *const *variant = strings_vector(had); *variant; variant++) {
		g_autofree char *output = g_strndup(*variant, strcspn(*variant, " "));
		g_autofree char *name = without_given(*variant, set);

		if (!name || set_leaves_out_variant(set, name))
			strings_add(left_out, *variant);
		else if (!sorted_strings_contain(set->variants, name) &&
			 !strings_contain(set->missing, output) && !is_renamed(*variant, had, set))
			strings_add(dropped, *variant);
	}
	warn_of_variants(set, left_out, "it was narrowed by --variant, so the older packages stay");
	warn_of_variants(set, dropped,
			 str_equal(label, LABEL_MAIN)
				 ? "the project dropped them"
				 : "the project dropped them, so they will be pruned in time");
}
