#include "upstream/git/pool.h"

#include "upstream/git/repo.h"

RepoPool *repo_pool_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)repo_free);
}

struct repo *repo_pool_get(RepoPool *pool, const char *url, GError **error)
{
	struct repo *repo = g_hash_table_lookup(pool, url);

	if (!repo && (repo = repo_open(url, error)))
		g_hash_table_insert(pool, g_strdup(url), repo);
	return repo;
}
