#include "upstream/git/mirror.h"

#include "base/atomic_file.h"
#include "base/fs.h"
#include "base/hash.h"
#include "base/repo_url.h"
#include "base/settings.h"
#include "base/str.h"
#include "upstream/git/repo.h"

static struct repo *repo_new(const char *url)
{
	struct repo *repo = g_new0(struct repo, 1);

	libgit_start();
	repo->url = repo_url_locate(url, ".");
	repo->name = str_redact(repo->url);
	return repo;
}

void repo_free(struct repo *repo)
{
	if (!repo)
		return;
	git_repository_free(repo->handle);
	g_free(repo->url);
	g_free(repo->name);
	g_free(repo->mirror);
	g_free(repo);
}

const char *repo_name(const struct repo *repo)
{
	return repo->name;
}

/* Locally, `x` and `x.git` may be two repositories; on a server they are one. */
static char *mirror_folder(const char *url)
{
	g_autofree char *area = settings_cache_dir("git");
	g_autofree char *key =
		repo_url_is_local(url) ? repo_url_local_path(url) : repo_url_identity(url);
	g_autofree char *digest = hash_text(HASH_SHA256, key);
	g_autofree char *name = repo_url_base_name(url);

	g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-", '_');
	return g_strdup_printf("%s/%.40s-%.16s", area, name, digest);
}

bool repo_is_at_hand(const char *url)
{
	if (repo_url_is_local(url))
		return true;
	g_autofree char *mirror = mirror_folder(url);
	g_autofree char *folder = path_join(mirror, "objects", "pack");
	g_autoptr(GPtrArray) packs = fs_list(folder, NULL);

	for (unsigned i = 0; packs && i < packs->len; i++)
		if (g_str_has_suffix(packs->pdata[i], ".idx"))
			return true;
	return false;
}

struct lock *mirror_lock(const struct repo *repo, enum lock_mode mode, GError **error)
{
	g_autofree char *path = g_strconcat(repo->mirror, ".lock", NULL);

	return lock_take(path, mode, LOCK_WAIT_FOREVER, error);
}

bool mirror_reopen(struct repo *repo, GError **error)
{
	git_repository *handle;

	if (git_repository_open_bare(&handle, repo->mirror) < 0)
		return fail_libgit(error, "cannot open the mirror %s", repo->mirror);
	git_repository_free(repo->handle);
	repo->handle = handle;
	return true;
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
	       mirror_reopen(repo, error);
}

bool mirror_is_blamed(const GError *error)
{
	static const char *const symptoms[] = {
		"corrupt",
		"inflate",
		"bad object",
		"bad tree",
		"bad ref",
		"broken",
		"is empty",
		"unable to read sha1",
		"unable to read tree",
		"unable to read the refs",
		"Could not parse object",
		"invalid object",
		"necessary objects",
		"unresolved delta",
		"packfile",
		"packed-refs",
		".lock'",
		"not a git repository",
	};

	for (size_t i = 0; error_is(error, ERR_FAILED) && i < G_N_ELEMENTS(symptoms); i++)
		if (strstr(error->message, symptoms[i]))
			return true;
	return false;
}

struct repo *repo_open(const char *url, GError **error)
{
	g_autoptr(Repo) repo = repo_new(url);

	repo->mirror = mirror_folder(repo->url);
	if (mirror_reopen(repo, NULL))
		return g_steal_pointer(&repo);
	g_autoptr(Lock) lock = mirror_lock(repo, LOCK_EXCLUSIVE, error);

	if (!lock || (!mirror_reopen(repo, NULL) && !mirror_reset(repo, error)))
		return NULL;
	return g_steal_pointer(&repo);
}

struct repo *repo_open_in_place(const char *path, GError **error)
{
	g_autoptr(Repo) repo = repo_new(path);
	g_autofree char *folder = repo_url_local_path(repo->url);
	int status = folder ? git_repository_open(&repo->handle, folder) : GIT_ENOTFOUND;

	if (status == GIT_ENOTFOUND)
		return or_null(fail(error, ERR_INVALID, "%s is not a git repository", repo->name));
	if (status < 0)
		return or_null(fail_libgit(error, "cannot open the repository %s", repo->name));
	return g_steal_pointer(&repo);
}

struct repo *repo_open_for_reading(const char *url, GError **error)
{
	g_autoptr(Repo) repo = repo_url_is_local(url) ? repo_open_in_place(url, NULL) : NULL;

	return repo && !repo_is_shallow(repo) ? g_steal_pointer(&repo) : repo_open(url, error);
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
