/* An upstream that a tree does not pin itself, but one of its dependencies does. */
#pragma once

#include "query/pinning_tree.h"

/*
 * Adds the answer of the nearest dependencies that pin `upstream`. ERR_NO_ANSWER if they differ. If
 * none does, it is NULL, with ERR_NOT_FOUND only if some could not be read.
 */
struct answer *hops_answer(struct query *query, const struct pinning_tree *start,
			   const char *upstream, struct search_hit *hit, GError **error);

/* Like pinning_tree_answer, but a doubtful pin fails if a dependency at hand has another commit. */
struct answer *hops_direct_answer(struct query *query, const struct pinning_tree *tree,
				  const struct pin_wish *wish, struct search_hit *hit,
				  GError **error);

/* The tree of a dependency that `parent` pins. The answer must outlive it. */
struct pinning_tree *hops_enter(struct query *query, const struct pinning_tree *parent,
				const struct answer *dependency, GError **error);
