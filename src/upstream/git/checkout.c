#include "upstream/git/checkout.h"

#include "base/cancel.h"
#include "base/fs.h"
#include "base/hash.h"
#include "base/repo_url.h"
#include "base/settings.h"
#include "base/str.h"
#include "upstream/git/mirror.h"
#include "upstream/git/repo.h"
#include "upstream/git/run.h"
#include "upstream/git/seal.h"
#include "upstream/git/tags.h"

/*
 * Not alternates, as the checkout outlives the cache and may be in a container. Nor hard links,
 * through which a script could write to the mirror.
 */
static bool copy_objects(struct repo *repo, const char *git_dir, GError **error)
{
	g_autofree char *from = path_join(repo->mirror, "objects");
	g_autofree char *to = path_join(git_dir, "objects");
	g_autofree char *shallow = path_join(repo->mirror, "shallow");
	g_autofree char *shallow_copy = path_join(git_dir, "shallow");

	return fs_copy_tree(from, to, error) &&
	       (!repo_is_shallow(repo) || fs_copy_file(shallow, shallow_copy, error));
}

static bool write_file(const char *git_dir, const char *name, const char *text, GError **error)
{
	g_autofree char *path = path_join(git_dir, name);

	return fs_write_scratch(path, text, strlen(text), 0644, error);
}

static bool write_refs(struct repo *repo, const char *git_dir, const char *commit, GError **error)
{
	g_autofree char *tags = repo_tags_within(repo, commit, error);
	g_autofree char *refs = path_join(git_dir, "refs");
	g_autofree char *head = g_strconcat(commit, "\n", NULL);

	return tags && fs_make_dirs(refs, error) && write_file(git_dir, "HEAD", head, error) &&
	       write_file(git_dir, "packed-refs", tags, error);
}

/* Left to itself, git makes short hashes longer as the mirror grows. */
static bool write_config(struct repo *repo, const char *git_dir, GError **error)
{
	g_autofree char *path = path_join(git_dir, "config");
	g_autoptr(git_config) config = NULL;

	if (!write_file(git_dir, "config",
			"[core]\n\trepositoryformatversion = 0\n\tbare = false\n\tabbrev = 7\n"
			"[remote \"origin\"]\n\tfetch = +refs/heads/*:refs/remotes/origin/*\n",
			error))
		return false;
	if (git_config_open_ondisk(&config, path) < 0 ||
	    git_config_set_string(config, "remote.origin.url", repo->name) < 0)
		return fail_libgit(error, "cannot write %s", path);
	return true;
}

/* What `git clone` would write, at a fraction of its cost and for any commit of the mirror. */
static bool fill(struct repo *repo, const char *commit, const char *folder, GError **error)
{
	g_autofree char *git_dir = path_join(folder, ".git");
	g_autoptr(Lock) lock = mirror_lock(repo, LOCK_SHARED, error);

	if (!lock || !fs_remove(git_dir, error) || !copy_objects(repo, git_dir, error) ||
	    !write_refs(repo, git_dir, commit, error) || !write_config(repo, git_dir, error))
		return false;
	g_clear_pointer(&lock, lock_release);
	return run_git_quietly(folder, STRV("read-tree", "--reset", "-u", "HEAD"), error);
}

static bool confirm_head(const char *folder, const char *commit, GError **error)
{
	g_autoptr(Repo) checkout = repo_open_in_place(folder, error);
	g_autofree char *head = checkout ? repo_lookup(checkout, "HEAD") : NULL;

	if (checkout && !str_equal(head, commit))
		return fail(error, ERR_FAILED, "%s is not at commit %s", folder, commit);
	return checkout != NULL;
}

/* git-lfs checks no more than the size of a file that it has. Each is named by its SHA-256. */
static bool drop_damaged_large_files(const char *storage, const char *folder, GError **error)
{
	g_autofree char *listing = run_git(folder, STRV("lfs", "ls-files", "--long"), error);

	for (char *rest = listing, *line; (line = strsep(&rest, "\n"));) {
		const char *id = strsep(&line, " ");

		if (!str_is_hex(id, 64))
			continue;
		g_autofree char *path =
			g_strdup_printf("%s/objects/%.2s/%.2s/%s", storage, id, id + 2, id);
		g_autofree char *digest =
			fs_is_file(path) ? hash_file(HASH_SHA256, path, NULL) : NULL;

		if (!cancel_check(error) || (!str_equal(digest, id) && !fs_remove(path, error)))
			return false;
	}
	return listing != NULL;
}

/*
 * Downloads are stored in the mirror, so each is made once. With a local upstream the setting keeps
 * its default, since git-lfs would apply it to that repository too.
 */
static bool fill_large_files(struct repo *repo, const char *folder, GError **error)
{
	g_autofree char *program = g_find_program_in_path("git-lfs");
	g_autofree char *path = repo_url_local_path(repo->url);
	g_autofree char *store = path ? g_strdup("lfs") : path_join(repo->mirror, MIRROR_LFS);
	g_autofree char *storage = g_strconcat("lfs.storage=", store, NULL);
	g_autofree char *url = path ? g_filename_to_uri(path, NULL, NULL) : g_strdup(repo->url);
	bool offline = settings_offline() && !path;

	if (!program) {
		fail(error, ERR_FAILED, "`lfs: true` needs git-lfs, which is not installed");
		return fail_hint(error, "install the git-lfs package");
	}
	g_autofree char *origin = g_strconcat("remote.upstream.url=", url, NULL);

	if (!run_git_quietly(folder, STRV("lfs", "install", "--local", "--skip-repo"), error) ||
	    (!path && !drop_damaged_large_files(store, folder, error)) ||
	    (!offline &&
	     !run_git_quietly(folder,
			      STRV("-c", storage, "-c", origin, "lfs", "fetch", "upstream", "HEAD"),
			      error)) ||
	    !run_git_quietly(folder, STRV("-c", storage, "lfs", "checkout"), error))
		return false;
	/* `lfs checkout` leaves a pointer, and succeeds, where it lacks the content. */
	g_autofree char *listing = run_git(folder, STRV("-c", storage, "lfs", "ls-files"), error);

	if (listing &&
	    g_regex_match_simple("^[0-9a-f]+ - ", listing, G_REGEX_MULTILINE | G_REGEX_RAW, 0))
		return fail(error, ERR_FAILED, "some LFS files are not in the cache%s",
			    offline ? ", and --offline forbids the network" : "");
	return listing != NULL;
}

bool repo_checkout(struct repo *repo, const char *commit, const char *folder, bool lfs,
		   GError **error)
{
	g_autoptr(GError) failure = NULL;
	bool filled = fill(repo, commit, folder, &failure);

	if (!filled && mirror_discard_if_damaged(repo, commit))
		filled = repo_need_commit(repo, commit, error) && fill(repo, commit, folder, error);
	else if (!filled)
		fail_with(error, &failure);
	if (filled && confirm_head(folder, commit, error) &&
	    (!lfs || fill_large_files(repo, folder, error)))
		return true;
	if (!filled && libgit_has_pack_file(repo->mirror, ".promisor"))
		fail_hint(error, "it is a partial clone: check that commit out there once, or name "
				 "its origin");
	return fail_context(error, "cannot check out " SHORT_COMMIT " of %s", commit, repo->name);
}

bool checkout_register_submodule(const char *folder, const char *path, GError **error)
{
	return run_git_quietly(folder, STRV("submodule", "--quiet", "init", "--", path), error);
}

static bool overlook_if_missing(git_index *index, size_t place, const char *folder)
{
	git_index_entry entry = *git_index_get_byindex(index, place);
	g_autofree char *path = path_join(folder, entry.path);

	entry.flags_extended |= GIT_INDEX_ENTRY_SKIP_WORKTREE;
	return fs_exists(path) || git_index_add(index, &entry) == 0;
}

bool checkout_overlook_missing(const char *folder, GError **error)
{
	g_autofree char *path = path_join(folder, ".git/index");
	g_autoptr(git_index) index = NULL;

	/* The user's configuration may have asked for a kind of index that libgit2 cannot read. */
	if (!run_git_quietly(folder,
			     STRV("-c", "core.splitIndex=false", "-c", "index.skipHash=false",
				  "update-index", "--no-split-index", "--force-write-index"),
			     error))
		return false;
	libgit_start();
	bool done = git_index_open(&index, path) == 0;

	for (size_t i = 0; done && i < git_index_entrycount(index); i++)
		done = overlook_if_missing(index, i, folder);
	return (done && git_index_write(index) == 0) ||
	       fail_libgit(error, "cannot update %s", path);
}
