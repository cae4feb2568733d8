/* Packages that were built from archives: the commits that their addresses lead to. */
#pragma once

#include "query/search.h"

/* True if its recipe is unread, and may tell what its provenance record or a ledger did not. */
bool needs_recipe(const struct query *query, const struct search_hit *hit);

/*
 * Adds the commits that the URLs hold or whose tags can be resolved. A vendored archive's
 * repository is only opened if --upstream names it. A source that is_tracked is no longer taken
 * for vendored. False only for a cancellation.
 */
bool add_archived(struct query *query, struct search_hit *hit, GError **error);

/* Once all evidence is in: gives the lead to the upstreams that the project cares about. */
void rank_answers(struct search_hit *hit);

/* True if the package's tie or history is about the answer's upstream. */
bool is_tracked(const struct query *query, const struct search_hit *hit,
		const struct answer *answer);
