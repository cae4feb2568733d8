/* The inferred [release] sections, which stand in for a history. Only for src/query. */
#pragma once

#include "query/search.h"

/* The section for the hit's version, or NULL. Its commit need not be that of the hit's build. */
const struct release *exported_release(const struct query *query, const struct search_hit *hit);

/* True if a section tells of this commit's tree. */
bool exported_knows(const struct query *query, const char *commit);

/* The dependencies that the sections name for the commit, as a string list. */
GPtrArray *exported_names(const struct query *query, const char *commit);

/* Adds what the commit pins of `upstream`. The errors are those of pinning_tree_answer. */
struct answer *exported_answer(const struct query *query, const char *commit, const char *upstream,
			       struct search_hit *hit, GError **error);
