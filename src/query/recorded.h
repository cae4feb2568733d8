/* The commits that a package records of itself, whichever tool built it. */
#pragma once

#include "query/search_hit.h"

/* The package at a path or URL, with its answers. */
struct search_hit *recorded_open(const char *location, GError **error);

/* Reads the hit's package. What it does not record becomes a reason, not an error. */
bool recorded_read(struct search_hit *hit, GError **error);

/* Fills in `built_from`, if the package can be read: a provenance record lists no archives. */
void recorded_read_recipe(struct search_hit *hit);

/* Adds the sources of a provenance record or of a ledger's package, which may have none (NULL). */
void recorded_add_sources(struct search_hit *hit, const GPtrArray *sources,
			  const GPtrArray *indirect, const char *where);

/* Makes answers of the indirect ones about this upstream, unless it has one of its own. */
void recorded_ask_indirect(struct search_hit *hit, const char *upstream);
