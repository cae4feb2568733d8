#include "upstream/git/libgit.h"

#include "base/str.h"
#include "upstream/git/loose_guard.h"
#include "upstream/git/mirror.h"
#include "upstream/git/reftable.h"
#include "upstream/git/repo.h"

void libgit_start(void)
{
	static gsize started;
	/* The first three change nothing that we read, and adapt_to_format sees to the others. */
	static const char *extensions[] = { "worktreeconfig", "partialclone", "relativeworktrees",
					    "objectformat", "refstorage" };

	if (!g_once_init_enter(&started))
		return;
	git_libgit2_init();
	/* libgit2 runs no hook or filter, so another user's repository is safe to read. */
	git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, 0);
	git_libgit2_opts(GIT_OPT_SET_EXTENSIONS, extensions, G_N_ELEMENTS(extensions));
	git_libgit2_opts(GIT_OPT_SET_CACHE_MAX_SIZE, (ssize_t)(64 << 20));
	loose_guard_prepare();
	g_once_init_leave(&started, 1);
}

char *libgit_setting(git_repository *handle, const char *key)
{
	g_autoptr(git_config) config = NULL;
	const char *value;

	if (git_repository_config_snapshot(&config, handle) < 0 ||
	    git_config_get_string(&value, config, key) < 0)
		return NULL;
	return g_strdup(value);
}

static int refuse_format(const char *cause)
{
	git_error_set_str(GIT_ERROR_REPOSITORY, cause);
	return GIT_ERROR;
}

/* A mirror in any other than the classic format is refused, and so made anew. */
static int adapt_to_format(git_repository *handle, bool is_mirror)
{
	g_autofree char *objects = libgit_setting(handle, "extensions.objectformat");
	g_autofree char *refs = libgit_setting(handle, "extensions.refstorage");

	if (objects && !str_equal(objects, "sha1"))
		return refuse_format(NOT_SHA1);
	if (!refs || str_equal(refs, "files"))
		return 0;
	if (is_mirror || !str_equal(refs, "reftable"))
		return refuse_format("its extensions.refStorage is one that pkgtool cannot read");
	return reftable_attach(handle);
}

int libgit_open(git_repository **handle, const char *folder, bool is_mirror)
{
	libgit_start();
	int status = (is_mirror ? git_repository_open_bare : git_repository_open)(handle, folder);

	if (status < 0)
		return status;
	if ((status = loose_guard_install(*handle, is_mirror ? folder : NULL)) < 0 ||
	    (status = adapt_to_format(*handle, is_mirror)) < 0)
		g_clear_pointer(handle, git_repository_free);
	return status;
}

bool fail_libgit(GError **error, const char *format, ...)
{
	const git_error *cause = git_error_last();
	g_autofree char *message = STR_FORMAT_ARGS(format);

	return fail(error, ERR_FAILED, "%s: %s", message, cause ? cause->message : "unknown cause");
}

git_repository *repo_libgit(struct repo *repo)
{
	return repo->handle;
}

git_commit *repo_libgit_commit(struct repo *repo, const char *commit, GError **error)
{
	git_commit *found = NULL;
	git_oid id;
	int status = str_is_hex(commit, COMMIT_DIGITS) && git_oid_fromstr(&id, commit) == 0
			     ? git_commit_lookup(&found, repo->handle, &id)
			     : GIT_ENOTFOUND;

	if (status == GIT_ENOTFOUND)
		fail(error, ERR_NOT_FOUND, "commit %s does not exist in %s", commit, repo->name);
	else if (status < 0)
		fail_libgit(error, "cannot read commit %s of %s", commit, repo->name);
	return found;
}

git_tree *repo_libgit_tree(struct repo *repo, const char *commit, GError **error)
{
	g_autoptr(git_commit) found = repo_libgit_commit(repo, commit, error);
	git_tree *tree = NULL;

	if (found && git_commit_tree(&tree, found) < 0)
		fail_libgit(error, "cannot read commit %s of %s", commit, repo->name);
	return tree;
}

bool fail_shallow(GError **error, struct repo *repo)
{
	fail(error, ERR_NO_ANSWER, "%s is a shallow clone, so part of its history is missing",
	     repo->name);
	return fail_hint(error, "run `git fetch --unshallow --tags` there, or check out with the "
				"full history (fetch-depth: 0, GIT_DEPTH: 0)");
}

git_revwalk *repo_libgit_walk(struct repo *repo, const char *from, const char *to, GError **error)
{
	if (repo_is_shallow(repo))
		return or_null(fail_shallow(error, repo));
	g_autoptr(git_commit) last = repo_libgit_commit(repo, to, error);
	g_autoptr(git_commit) first = last && from ? repo_libgit_commit(repo, from, error) : NULL;
	g_autoptr(git_revwalk) walk = NULL;

	if (!last || (from && !first))
		return NULL;
	if (git_revwalk_new(&walk, repo->handle) < 0 ||
	    git_revwalk_push(walk, git_commit_id(last)) < 0 ||
	    (first && git_revwalk_hide(walk, git_commit_id(first)) < 0))
		return or_null(fail_libgit(error, "cannot read the history of %s", repo->name));
	return g_steal_pointer(&walk);
}

GArray *repo_libgit_drain(struct repo *repo, git_revwalk *walk, GError **error)
{
	g_autoptr(GArray) ids = g_array_new(false, false, sizeof(git_oid));
	git_oid id;
	int status;

	while ((status = git_revwalk_next(&id, walk)) == 0)
		g_array_append_val(ids, id);
	if (status != GIT_ITEROVER)
		return or_null(fail_libgit(error, "cannot read the history of %s", repo->name));
	return g_steal_pointer(&ids);
}

char *libgit_origin_url(git_repository *handle)
{
	return libgit_setting(handle, "remote.origin.url");
}

bool libgit_has_pack_file(const char *git_folder, const char *ending)
{
	g_autofree char *folder = path_join(git_folder, "objects", "pack");
	g_autoptr(GPtrArray) names = fs_list(folder, NULL);

	for (unsigned i = 0; names && i < names->len; i++)
		if (g_str_has_suffix(names->pdata[i], ending))
			return true;
	return false;
}

bool repo_is_shallow(struct repo *repo)
{
	g_autofree char *path = path_join(git_repository_commondir(repo->handle), "shallow");
	struct stat info;

	return stat(path, &info) == 0 && info.st_size > 0;
}
