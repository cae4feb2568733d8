/* Commits that a publisher vouches for, in packages that record none. */
#pragma once

#include "channel/ledger.h"

/*
 * Gives `sources`, a list of struct provenance_source, to each package that names no upstream. A
 * package that records another commit of one of them shows that they are not this build's, which is
 * ERR_INVALID.
 */
bool set_declare(struct set *set, GPtrArray *sources, GError **error);

/*
 * Brings the set's declarations to the entries that have the same packages already, in memory.
 * Sets `is_news` if one lacked them. Fails if one has others.
 */
bool declarations_enter(struct ledger *ledger, const struct set *set, bool *is_news,
			GError **error);
