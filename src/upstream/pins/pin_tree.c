#include "upstream/pins/pin_tree.h"

#include "base/confined.h"
#include "base/str.h"
#include "upstream/git/tree.h"

/* Where the folder has a path of the tree, or would have it. NULL if the commit's copy counts. */
static char *placed_path(const struct pin_tree *tree, const char *path)
{
	const char *relative = str_empty(tree->within) ? path : path_within(path, tree->within);

	if (!tree->folder || !relative || !path_is_contained(relative))
		return NULL;
	g_autofree char *placed = path_join(tree->folder, relative);

	return fs_exists(placed) || globs_select(tree->filter, relative) ? g_steal_pointer(&placed)
									 : NULL;
}

char *pin_tree_read(const struct pin_tree *tree, const char *path, size_t limit, size_t *size,
		    GError **error)
{
	g_autofree char *placed = placed_path(tree, path);

	if (!placed)
		return repo_read_file(tree->repo, tree->commit, path, limit, size, error);
	g_autofree char *inside =
		confined_resolve(tree->folder, path_within(placed, tree->folder), NULL);

	if (!inside || !fs_is_file(inside))
		return or_null(fail(error, ERR_NOT_FOUND, "the source has no file %s", path));
	return fs_read(inside, limit, size, error);
}

static char *placed_submodule_commit(const struct pin_tree *tree, const char *path)
{
	g_autofree char *placed = placed_path(tree, path);
	g_autofree char *git_data = placed ? path_join(placed, ".git") : NULL;
	g_autoptr(Repo) checkout =
		git_data && fs_exists(git_data) ? repo_open_in_place(placed, NULL) : NULL;

	return checkout ? repo_lookup(checkout, "HEAD") : NULL;
}

bool pin_tree_add_submodules(const struct pin_tree *tree, GPtrArray *pins, GError **error)
{
	g_autoptr(GPtrArray) submodules = repo_submodules(tree->repo, tree->commit, error);

	for (guint i = 0; submodules && i < submodules->len; i++) {
		const struct submodule *submodule = submodules->pdata[i];
		g_autofree char *name = g_path_get_basename(submodule->path);
		g_autofree char *placed = placed_submodule_commit(tree, submodule->path);

		pin_text_add(&(struct pin_text){ submodule->path, NULL, pins }, name,
			     submodule->url, placed ?: submodule->commit, NULL)
			->classic = true;
	}
	return submodules;
}
