#include "upstream/git/work_tree.h"

#include "base/fs.h"
#include "base/redact.h"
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

static char *global_excludes(git_config *config)
{
	git_buf path = { 0 };

	if (!config || git_config_get_path(&path, config, "core.excludesFile") < 0)
		return path_join(g_get_user_config_dir(), "git/ignore");
	char *copy = g_strdup(path.ptr);

	git_buf_dispose(&path);
	return copy;
}

static void read_settings(struct work_tree *tree, git_repository *handle)
{
	g_autoptr(git_config) config = NULL;
	g_autoptr(git_reference) head = NULL;
	g_autofree char *origin = libgit_origin_url(handle);
	const char *autocrlf = "false";

	if (git_repository_config_snapshot(&config, handle) == 0)
		git_config_get_string(&autocrlf, config, "core.autocrlf");
	if (git_reference_lookup(&head, handle, "HEAD") == 0)
		tree->branch = g_strdup(git_reference_symbolic_target(head));
	tree->remote = redact_url(origin);
	tree->autocrlf = g_strdup(autocrlf);
	tree->exclude_files = strings_new();
	g_ptr_array_add(tree->exclude_files, global_excludes(config));
	g_ptr_array_add(tree->exclude_files,
			path_join(git_repository_commondir(handle), "info/exclude"));
}

struct work_tree *work_tree_find(const char *folder, GError **error)
{
	g_autofree char *resolved = path_resolve(folder);
	g_autofree char *root = find_root(resolved);
	g_autoptr(git_repository) handle = NULL;
	g_autoptr(git_object) head = NULL;
	git_oid id;

	if (!root)
		return NULL;
	int status = libgit_open(&handle, root, false);

	if (status < 0 && status != GIT_ENOTFOUND)
		return or_null(fail_libgit(error, "cannot open the repository %s", root));
	if (status == 0 && (status = git_reference_name_to_id(&id, handle, "HEAD")) == 0)
		status = git_object_lookup(&head, handle, &id, GIT_OBJECT_COMMIT);
	if (status == GIT_ERROR)
		return or_null(fail_libgit(error, "cannot read HEAD of %s", root));
	if (status < 0 || !has_path((git_commit *)head, path_within(resolved, root)))
		return NULL;
	struct work_tree *tree = g_new0(struct work_tree, 1);

	git_oid_tostr(tree->commit, sizeof(tree->commit), git_object_id(head));
	tree->committed_at = git_commit_time((git_commit *)head);
	tree->root = g_steal_pointer(&root);
	read_settings(tree, handle);
	return tree;
}

struct work_tree *work_tree_inspect(const char *folder, const char *const *ignored, GError **error)
{
	g_autofree char *resolved = path_resolve(folder);
	struct work_tree *tree = work_tree_find(resolved, error);
	g_autoptr(git_repository) handle = NULL;

	if (!tree)
		return NULL;
	struct dirt_search search = { tree->root, path_within(resolved, tree->root), ignored };

	tree->dirty =
		(libgit_open(&handle, tree->root, false) < 0 || may_be_dirty(handle, &search)) &&
		!git_finds_it_clean(&search);
	return tree;
}

void work_tree_free(struct work_tree *tree)
{
	if (!tree)
		return;
	g_free(tree->root);
	g_free(tree->branch);
	g_free(tree->remote);
	g_free(tree->autocrlf);
	g_ptr_array_unref(tree->exclude_files);
	g_free(tree);
}

GStrv work_tree_filtered_ids(const struct work_tree *tree, const char *const *paths)
{
	g_autofree char *autocrlf = g_strconcat("core.autocrlf=", tree->autocrlf, NULL);
	g_autoptr(GPtrArray) args = strings_new();

	strings_add_all(args, STRV("-c", autocrlf, "hash-object", "--"));
	strings_add_all(args, paths);
	g_autofree char *ids = run_git(tree->root, strings_vector(args), NULL);

	return ids ? g_strsplit(ids, "\n", -1) : NULL;
}

GString *work_tree_checkout_text(const struct work_tree *tree, const char *path)
{
	g_autofree char *autocrlf = g_strconcat("core.autocrlf=", tree->autocrlf, NULL);
	g_autofree char *object = g_strconcat(tree->commit, ":", path, NULL);

	return run_git_to_read(tree->root, STRV("-c", autocrlf, "cat-file", "--filters", object),
			       NULL);
}

GHashTable *work_tree_sparse_paths(const struct work_tree *tree)
{
	GHashTable *paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autofree char *sparse =
		run_git(tree->root, STRV("config", "--bool", "core.sparseCheckout"), NULL);
	g_autoptr(GPtrArray) listing =
		str_equal(sparse, "true")
			? run_git_to_list(tree->root, STRV("ls-files", "-t", "-z"), NULL)
			: NULL;

	for (const char *const *entry = strings_vector(listing); *entry; entry++)
		if (g_str_has_prefix(*entry, "S "))
			g_hash_table_add(paths, g_strdup(*entry + strlen("S ")));
	return paths;
}

GPtrArray *work_tree_tracked_paths(const char *root)
{
	return run_git_to_list(root, STRV("ls-files", "-z"), NULL) ?: strings_new();
}
