#include "upstream/git/mirror.h"

#include <unistd.h>

#include "base/atomic_file.h"
#include "base/cancel.h"
#include "base/fs.h"
#include "base/hash.h"
#include "base/redact.h"
#include "base/repo_url.h"
#include "base/report.h"
#include "base/settings.h"
#include "base/str.h"
#include "upstream/git/commit_graph.h"
#include "upstream/git/promisor.h"
#include "upstream/git/repo.h"
#include "upstream/git/run.h"
#include "upstream/git/seal.h"

static struct repo *repo_new(const char *url)
{
	struct repo *repo = g_new0(struct repo, 1);

	libgit_start();
	repo->url = repo_url_locate(url, ".");
	repo->name = redact_url(repo->url);
	repo->promisors = strings_new();
	repo->withheld = strings_new();
	return repo;
}

void repo_free(struct repo *repo)
{
	if (!repo)
		return;
	git_repository_free(repo->handle);
	commit_graph_free(repo->graph);
	g_free(repo->url);
	g_free(repo->name);
	g_free(repo->mirror);
	g_ptr_array_unref(repo->promisors);
	g_ptr_array_unref(repo->withheld);
	g_free(repo->fetch_failure);
	g_free(repo);
}

const char *repo_name(const struct repo *repo)
{
	return repo->name;
}

/* Locally, `x` and `x.git` may be two repositories; on a server they are one. */
static char *mirror_folder(const char *url, enum mirror_kind kind)
{
	static const char *const endings[] = { [MIRROR_WHOLE] = "",
					       [MIRROR_HISTORY] = "-history",
					       [MIRROR_SUPPLEMENT] = "-supplement" };
	g_autofree char *area = settings_cache_dir("git");
	g_autofree char *key =
		repo_url_is_local(url) ? repo_url_local_path(url) : repo_url_identity(url);
	g_autofree char *digest = hash_text(HASH_SHA256, key);
	g_autofree char *name = repo_url_base_name(url);

	g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-", '_');
	return g_strdup_printf("%s/%.40s-%.16s%s", area, name, digest, endings[kind]);
}

struct repo *mirror_open_if_filled(const char *url, enum mirror_kind kind)
{
	g_autofree char *mirror = mirror_folder(url, kind);
	/* Opening empties a damaged one. */
	g_autoptr(Repo) repo =
		libgit_has_pack_file(mirror, ".idx") ? mirror_open(url, kind, NULL) : NULL;

	return repo && libgit_has_pack_file(mirror, ".idx") ? g_steal_pointer(&repo) : NULL;
}

static bool is_filled(const char *url, enum mirror_kind kind)
{
	g_autoptr(Repo) repo = mirror_open_if_filled(url, kind);

	return repo != NULL;
}

bool repo_is_at_hand(const char *url)
{
	return repo_url_is_local(url) || is_filled(url, MIRROR_WHOLE);
}

bool repo_history_is_at_hand(const char *url)
{
	return repo_is_at_hand(url) || is_filled(url, MIRROR_HISTORY);
}

struct lock *mirror_lock(const struct repo *repo, enum lock_mode mode, GError **error)
{
	g_autofree char *path = g_strconcat(repo->mirror, ".lock", NULL);

	return lock_take(path, mode, LOCK_WAIT_FOREVER, error);
}

static bool reopen(struct repo *repo, GError **error)
{
	git_repository *handle;

	if (libgit_open(&handle, repo->mirror, true) < 0)
		return fail_libgit(error, "cannot open the mirror %s", repo->mirror);
	git_repository_free(repo->handle);
	repo->handle = handle;
	repo->has_borrowed = false;
	return true;
}

bool mirror_accept(struct repo *repo, GError **error)
{
	return seal_write(repo->mirror, error) && reopen(repo, error);
}

bool mirror_reset(struct repo *repo, GError **error)
{
	g_autofree char *area = g_path_get_dirname(repo->mirror);
	g_autoptr(TempDir) scratch = temp_dir_new(area, error);
	g_autoptr(git_repository) created = NULL;

	if (!scratch)
		return false;
	g_autofree char *fresh = path_join(scratch, "mirror");

	if (git_repository_init(&created, fresh, true) < 0)
		return fail_libgit(error, "cannot create the mirror %s", repo->mirror);
	repo->fetched = repo->followed = false;
	return fs_remove(repo->mirror, error) && atomic_move(fresh, repo->mirror, 0, error) &&
	       mirror_accept(repo, error);
}

static bool discard(struct repo *repo, GError **error)
{
	if (!cancel_check(error))
		return false;
	if (fs_exists(repo->mirror))
		report_info("the mirror of %s is damaged; fetching it again", repo->name);
	return mirror_reset(repo, error);
}

/* Reads and hashes every object that a ref or `commit` leads to, which can take minutes. */
static bool git_finds_damage(const struct repo *repo, const char *commit)
{
	g_autoptr(GError) failure = NULL;
	const char *filter = repo->kind == MIRROR_WHOLE ? "--no-filter" : WITHOUT_BLOBS;

	run_git_quietly(repo->mirror,
			STRV("rev-list", "--quiet", "--verify-objects", filter, "--all", commit),
			&failure);
	return error_is(failure, ERR_FAILED);
}

/* A mirror that an older pkgtool made is taken on git's word. */
static bool put_in_order(struct repo *repo, GError **error)
{
	enum seal_state state = seal_check(repo->mirror, SEAL_QUICK);

	if (state == SEAL_UNTIDY && !seal_restore(repo->mirror, error))
		return false;
	if (state == SEAL_BROKEN || !reopen(repo, NULL) ||
	    (state == SEAL_NEVER_MADE && git_finds_damage(repo, NULL)))
		return discard(repo, error);
	return state != SEAL_NEVER_MADE || (cancel_check(error) && mirror_accept(repo, error));
}

struct lock *mirror_begin_change(struct repo *repo, GError **error)
{
	g_autoptr(Lock) lock = mirror_lock(repo, LOCK_EXCLUSIVE, error);

	return lock && put_in_order(repo, error) ? g_steal_pointer(&lock) : NULL;
}

bool mirror_discard_if_damaged(struct repo *repo, const char *commit)
{
	g_autoptr(Lock) lock = repo->mirror ? mirror_lock(repo, LOCK_EXCLUSIVE, NULL) : NULL;

	if (!lock)
		return false;
	enum seal_state state = seal_check(repo->mirror, SEAL_READ_ALL);
	/* git checks what it receives, but a local upstream's files were copied as they were. */
	bool unchecked = repo_url_is_local(repo->url);

	return (state == SEAL_BROKEN ||
		((unchecked || commit) && git_finds_damage(repo, commit))) &&
	       discard(repo, NULL);
}

/* In a cache that we may only read, what cannot be put in order is still of use. */
static bool open_read_only(struct repo *repo, enum seal_state state)
{
	return state != SEAL_BROKEN && access(repo->mirror, W_OK) < 0 && reopen(repo, NULL);
}

struct repo *mirror_open(const char *url, enum mirror_kind kind, GError **error)
{
	g_autoptr(Repo) repo = repo_new(url);

	repo->kind = kind;
	repo->mirror = mirror_folder(repo->url, kind);
	/* Without the lock, another's fetch may look like damage. So only a good answer counts. */
	enum seal_state state = seal_check(repo->mirror, SEAL_QUICK);

	if ((state == SEAL_INTACT && reopen(repo, NULL)) || open_read_only(repo, state))
		return g_steal_pointer(&repo);
	g_autoptr(Lock) lock = mirror_begin_change(repo, error);

	return lock ? g_steal_pointer(&repo) : NULL;
}

struct repo *repo_open(const char *url, GError **error)
{
	return mirror_open(url, MIRROR_WHOLE, error);
}

struct repo *repo_open_in_place(const char *path, GError **error)
{
	g_autoptr(Repo) repo = repo_new(path);
	g_autofree char *folder = repo_url_local_path(repo->url);
	int status = folder ? libgit_open(&repo->handle, folder, false) : GIT_ENOTFOUND;

	if (status == GIT_ENOTFOUND)
		return or_null(fail(error, ERR_INVALID, "%s is not a git repository", repo->name));
	if (status < 0)
		return or_null(fail_libgit(error, "cannot open the repository %s", repo->name));
	promisors_read(repo, repo);
	return g_steal_pointer(&repo);
}

struct repo *repo_open_for_reading(const char *url, GError **error)
{
	g_autoptr(Repo) repo = repo_url_is_local(url) ? repo_open_in_place(url, NULL) : NULL;

	return repo && !repo_is_shallow(repo) ? g_steal_pointer(&repo) : repo_open(url, error);
}

static struct repo *open_remote_history(const char *url, GError **error)
{
	struct repo *repo =
		mirror_open_if_filled(url, MIRROR_WHOLE) ?: mirror_open(url, MIRROR_HISTORY, error);

	if (repo && repo->kind == MIRROR_HISTORY) {
		repo->is_partial = true;
		strings_add(repo->promisors, repo->url);
	}
	return repo;
}

struct repo *repo_open_history(const char *url, GError **error)
{
	if (!repo_url_is_local(url))
		return open_remote_history(url, error);
	g_autoptr(Repo) clone = repo_open_in_place(url, NULL);

	if (clone && !repo_is_shallow(clone))
		return g_steal_pointer(&clone);
	if (!clone || !clone->is_partial)
		return repo_open(url, error);
	struct repo *repo = mirror_open(url, MIRROR_HISTORY, error);

	if (repo)
		promisors_read(repo, clone);
	return repo;
}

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
