/*
 * The trees and blobs that a partial clone lacks. They are fetched into a supplement, which is a
 * mirror of their own, so the clone is never changed, and git never runs in it.
 */
#pragma once

#include "upstream/git/mirror.h"

/* True if the repository or its supplement has the object. Cheap, and fetches nothing. */
bool partial_has(struct repo *repo, const git_oid *id);

/*
 * Fetches the absent ones of these `git_oid`s in one request, if that is allowed. False only for a
 * cancellation.
 */
bool partial_need_blobs(struct repo *repo, const GArray *ids, GError **error);

/* Likewise for trees, each with all the trees below it. */
bool partial_need_trees(struct repo *repo, const GArray *ids, GError **error);
