/* What ancestry misses: a commit's change may be copied to another branch, or taken back. */
#pragma once

#include "upstream/git/mirror.h"

/*
 * A commit in COMMIT..TIP that was cherry-picked from `commit` or has its patch id; or NULL. Then
 * `*is_unsure` is true if a partial clone lacks what it takes to compare some of them.
 */
char *find_equivalent(struct repo *repo, const char *commit, const char *tip, bool *is_unsure);

/* A commit in COMMIT..TIP whose message says that it reverts `commit`; or NULL. */
char *find_revert(struct repo *repo, const char *commit, const char *tip);
