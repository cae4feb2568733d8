#include "upstream/git/work_tree.h"

#include "base/fs.h"
#include "base/str.h"
#include "upstream/git/libgit.h"
#include "upstream/git/run.h"

/* Found without libgit2, whose start-up most folders can then do without. */
static char *find_root(const char *folder)
{
	g_autofree char *root = g_strdup(folder);

	for (;;) {
		g_autofree char *marker = path_join(root, ".git");

		if (fs_exists(marker))
			return g_steal_pointer(&root);
		if (str_equal(root, "/"))
			return NULL;
		str_replace(&root, g_path_get_dirname(root));
	}
}

static bool has_path(git_commit *commit, const char *path)
{
	g_autoptr(git_tree) tree = NULL;
	g_autoptr(git_tree_entry) entry = NULL;

	return !*path || (git_commit_tree(&tree, commit) == 0 &&
			  git_tree_entry_bypath(&entry, tree, path) == 0);
}

struct dirt_search {
	const char *root;
	const char *within; /* the folder, relative to the root */
	const char *const *ignored;
};

static bool counts_as_dirt(const struct dirt_search *search, const char *changed)
{
	g_autofree char *path = path_join(search->root, changed);
	g_autofree char *folder = path_join(search->root, search->within);

	for (const char *const *ignored = search->ignored; ignored && *ignored; ignored++) {
		g_autofree char *resolved = path_resolve(*ignored);

		if (path_within(path, resolved) && !path_within(folder, resolved))
			return false;
	}
	return true;
}

/* False if libgit2 sees no change that counts. It cannot read every index, nor run filters. */
static bool may_be_dirty(git_repository *handle, const struct dirt_search *search)
{
	git_status_options options = GIT_STATUS_OPTIONS_INIT;
	g_autoptr(git_status_list) changes = NULL;

	options.flags = GIT_STATUS_OPT_INCLUDE_UNTRACKED | GIT_STATUS_OPT_RECURSE_UNTRACKED_DIRS |
			GIT_STATUS_OPT_DISABLE_PATHSPEC_MATCH;
	options.pathspec = (git_strarray){ (char **)&search->within, *search->within ? 1 : 0 };
	if (git_status_list_new(&changes, handle, &options) < 0)
		return true;
	for (size_t i = 0; i < git_status_list_entrycount(changes); i++) {
		const git_status_entry *change = git_status_byindex(changes, i);
		const git_diff_delta *delta =
			change->index_to_workdir ? change->index_to_workdir : change->head_to_index;

		if (counts_as_dirt(search, delta->new_file.path))
			return true;
	}
	return false;
}

/* git's second opinion, which clears sparse checkouts and LFS files. */
static bool git_finds_it_clean(const struct dirt_search *search)
{
	g_autofree char *status =
		run_git(search->root,
			STRV("-c", "core.quotePath=false", "--no-optional-locks", "status",
			     "--porcelain", "--no-renames", "--untracked-files=all", "--",
			     *search->within ? search->within : "."),
			NULL);

	if (!status)
		return false;
	g_auto(GStrv) lines = g_strsplit(status, "\n", -1);

	for (char **line = lines; *line; line++) {
		const char *path = *line + MIN(strlen(*line), strlen("XY "));

		if (counts_as_dirt(search, path + (*path == '"')))
			return false;
	}
	return true;
}

struct work_tree *work_tree_inspect(const char *folder, const char *const *ignored, GError **error)
{
	g_autofree char *resolved = path_resolve(folder);
	g_autofree char *root = find_root(resolved);
	g_autoptr(git_repository) handle = NULL;
	g_autoptr(git_object) head = NULL;

	if (!root)
		return NULL;
	libgit_start();
	int status = git_repository_open(&handle, root);

	if (status < 0 && status != GIT_ENOTFOUND)
		return or_null(fail_libgit(error, "cannot open the repository %s", root));
	struct dirt_search search = { root, path_within(resolved, root), ignored };

	if (status < 0 || git_revparse_single(&head, handle, "HEAD^{commit}") < 0 ||
	    !has_path((git_commit *)head, search.within))
		return NULL;
	struct work_tree *tree = g_new0(struct work_tree, 1);
	g_autofree char *origin = libgit_origin_url(handle);

	git_oid_tostr(tree->commit, sizeof(tree->commit), git_object_id(head));
	tree->committed_at = git_commit_time((git_commit *)head);
	tree->dirty = may_be_dirty(handle, &search) && !git_finds_it_clean(&search);
	tree->remote = str_redact(origin);
	tree->root = g_steal_pointer(&root);
	return tree;
}

void work_tree_free(struct work_tree *tree)
{
	if (!tree)
		return;
	g_free(tree->root);
	g_free(tree->remote);
	g_free(tree);
}
