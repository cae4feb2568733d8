/* One handle per URL, so that a piece of work fetches each repository at most once. */
#pragma once

#include "upstream/git/mirror.h"

/* Like its handles, a pool serves one thread at a time. */
typedef GHashTable RepoPool;

RepoPool *repo_pool_new(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RepoPool, g_hash_table_unref)

/* The mirror of `url`, which the pool still owns. */
struct repo *repo_pool_get(RepoPool *pool, const char *url, GError **error);
