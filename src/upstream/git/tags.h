/* The tags that a checkout of a commit holds: those on the commit and on its ancestors. */
#pragma once

#include "upstream/git/repo.h"

/*
 * Those tags as lines of "ID refs/tags/NAME", by name. In a shallow repository, only the history
 * that is there counts. The answer is kept in the cache, so only the first call walks the history.
 */
char *repo_tags_within(struct repo *repo, const char *commit, GError **error);

/* A digest of the same. A tag on any other commit does not change it. */
char *repo_tags_digest(struct repo *repo, const char *commit, GError **error);

/* A digest of every tag, and of where a shallow history ends. It reads no object. */
char *repo_tags_state(struct repo *repo, GError **error);
