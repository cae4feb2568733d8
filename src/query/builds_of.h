/* The other way round: from a commit to the builds that were made from it. */
#pragma once

#include "query/query.h"

/*
 * The `struct search_hit`s that have `commit`, which is a hash or a commit's URL, each with only
 * its answers for that commit. The WHAT in `text` narrows the search, and may be NULL.
 * ERR_NO_ANSWER if there is none, or if a short hash fits several commits.
 */
GPtrArray *query_builds_of(struct query *query, const char *commit, const char *text,
			   GError **error);
