/* A git repository to read from: the cache's mirror of a URL, or a local one in place. */
#pragma once

#include "base/fs.h"
#include "conda/tag_version.h"

/*
 * A handle serves one thread at a time; any number of handles and processes may share a mirror.
 * Commits are passed and returned as 40 lower-case digits. Errors never hold a password.
 */
typedef struct repo Repo;

/* The mirror of a URL or absolute path, empty if it is new or was damaged. Fetches nothing. */
struct repo *repo_open(const char *url, GError **error);

/* A repository on this machine, bare or not, which is only read. Fetching does nothing. */
struct repo *repo_open_in_place(const char *path, GError **error);

/* In place if `url` is local and has its whole history, else the mirror. For reading history. */
struct repo *repo_open_for_reading(const char *url, GError **error);

/*
 * The same for a query, which reads few files: unless a whole mirror is there already, a remote
 * repository is mirrored without its blobs. Nothing can be checked out from such a handle.
 */
struct repo *repo_open_history(const char *url, GError **error);
void repo_free(struct repo *repo);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Repo, repo_free)

/* True for a local URL, or one whose mirror has been filled and is sound. */
bool repo_is_at_hand(const char *url);

/* The same for repo_open_history. */
bool repo_history_is_at_hand(const char *url);

/* The address without credentials, for messages. */
const char *repo_name(const struct repo *repo);

/*
 * Brings branches and tags up to date, once per handle. ERR_NO_ANSWER if the URL is unreachable,
 * or is remote while we are offline. A shallow local checkout is deepened, in the mirror only,
 * from its own origin where that works.
 */
bool repo_fetch(struct repo *repo, GError **error);

/*
 * Makes sure of a commit, fetching only if it is absent or a local upstream's tags have changed.
 * ERR_NOT_FOUND if upstream lacks it.
 */
bool repo_need_commit(struct repo *repo, const char *commit, GError **error);

/*
 * The commit that a tag, branch, full ref, short or full hash or "HEAD" names upstream now.
 * Fetches, for a full hash only as repo_need_commit does. ERR_NOT_FOUND if there is none.
 */
char *repo_resolve(struct repo *repo, const char *rev, GError **error);

/* Nothing below fetches. */

/* Like repo_resolve, among what is there already. NULL if unknown or ambiguous. */
char *repo_lookup(struct repo *repo, const char *rev);
bool repo_has_commit(struct repo *repo, const char *commit);

/* The one commit that starts with these digits, whatever other objects and names do; or NULL. */
char *repo_complete_hash(struct repo *repo, const char *start);

/* The branch that upstream's HEAD is on, or NULL. Asks upstream. */
char *repo_default_branch(struct repo *repo);

struct repo_ref {
	char *name; /* without refs/tags/ or refs/heads/ */
	char commit[COMMIT_DIGITS + 1];
	int64_t time; /* the commit's, in Unix seconds */
};

/* Arrays of `struct repo_ref`, by name. In place, remote-tracking branches count as branches. */
GPtrArray *repo_tags(struct repo *repo);
GPtrArray *repo_branches(struct repo *repo);

/* Only their names, or only their commits, as string lists. That is faster, as no commit is read.
 */
GPtrArray *repo_branch_names(struct repo *repo);
GPtrArray *repo_branch_tips(struct repo *repo);

/* Its origin's URL without credentials, or NULL. */
char *repo_origin_url(struct repo *repo);

/* True for a checkout that follows an origin, so that its own branches may be ahead of that. */
bool repo_is_working_clone(struct repo *repo);

/*
 * One handle per URL, so that a piece of work fetches each repository at most once. Like its
 * handles, a pool serves one thread at a time.
 */
typedef GHashTable RepoPool;

RepoPool *repo_pool_new(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RepoPool, g_hash_table_unref)

/* The mirror of `url`, which the pool still owns. */
struct repo *repo_pool_get(RepoPool *pool, const char *url, GError **error);
