/*
 * What a series offers today, against which a new set is judged. That is its newest complete set,
 * and whatever older ones hold that --variant has left out of every complete set since.
 */
#pragma once

#include "channel/ledger_query.h"

/* The published, complete sets of a series, newest first, back to one that is not narrowed. They
 * are borrowed. */
GPtrArray *baseline_sets(const struct ledger *ledger, const struct series *series);

/* True if the set lacks this variant, or every variant of this output, only through --variant. */
bool set_leaves_out_variant(const struct set *set, const char *variant);
bool set_leaves_out_output(const struct set *set, const char *name);

/* True if the first `count` sets all leave out `what`, by one of those two tests. */
bool baseline_leaves_out(const GPtrArray *sets, guint count,
			 bool (*leaves_out)(const struct set *set, const char *what),
			 const char *what);
