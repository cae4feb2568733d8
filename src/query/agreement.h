/*
 * Which commits two installed packages must share, and whether they do. Any two may have their own
 * copies of a library, so it takes a reason: one is the other's profiler or was built against it,
 * one needs the other and either is a checkout of that upstream, or a tie, a pin or a history is
 * about it.
 */
#pragma once

#include "query/search.h"

/* By their names. */
bool is_profiler(const char *name);
bool extends_name(const char *name, const char *stem);
bool is_profiler_of(const struct query *query, const char *name, const struct search_hit *runtime);

bool was_built_against(const struct search_hit *package, const struct search_hit *runtime);

/* True if it has a commit that is neither vendored nor an archive's. */
bool has_git_answer(const struct search_hit *hit);

/* True if the pair is worth the network and a look at the runtime's pin files. */
bool may_belong_to(const struct query *query, const struct search_hit *package,
		   const struct search_hit *runtime);

/* A runtime may record only its own commit, whose tree pins the package's upstream. */
bool follow_pins(struct query *query, struct search_hit *runtime, const struct search_hit *package,
		 GError **error);

/* True if both have an answer for an upstream that they must share. */
bool can_compare(const struct query *query, const struct search_hit *runtime,
		 const struct search_hit *package);

/* The answer of `package` that `runtime` contradicts, or NULL. `wanted` receives the other. */
const struct answer *find_conflict(const struct query *query, const struct search_hit *runtime,
				   const struct search_hit *package, const struct answer **wanted);
