#include "channel/baseline.h"

#include "base/str.h"

GPtrArray *baseline_sets(const struct ledger *ledger, const struct series *series)
{
	GPtrArray *sets = g_ptr_array_new();

	for (guint i = ledger->entries->len; i-- > 0;) {
		const struct ledger_entry *entry = ledger->entries->pdata[i];

		if (entry->state != ENTRY_PUBLISHED || !entry->set->complete ||
		    !ledger_entry_in_series(ledger, entry, series))
			continue;
		g_ptr_array_add(sets, entry->set);
		if (!entry->set->is_narrowed)
			break;
	}
	return sets;
}

bool set_leaves_out_variant(const struct set *set, const char *variant)
{
	return set->is_narrowed && !sorted_strings_contain(set->variants, variant) &&
	       (!set->left_out->len || sorted_strings_contain(set->left_out, variant));
}

bool set_leaves_out_output(const struct set *set, const char *name)
{
	return set->is_narrowed && !variants_have_output(set->variants, name) &&
	       (!set->left_out->len || variants_have_output(set->left_out, name));
}

bool baseline_leaves_out(const GPtrArray *sets, guint count,
			 bool (*leaves_out)(const struct set *set, const char *what),
			 const char *what)
{
	/* The nearest set is the likeliest to hold it. */
	while (count-- > 0)
		if (!leaves_out(sets->pdata[count], what))
			return false;
	return true;
}
