#include "steps/project_root.h"

#include "base/fs.h"
#include "base/str.h"
#include "upstream/pins/versions_file.h"

/* Such a folder holds much besides one project. Some runners make the checkout their home. */
static bool is_shared(const char *folder)
{
	g_autofree char *home = path_resolve(g_get_home_dir());
	g_autofree char *scratch = path_resolve(g_get_tmp_dir());
	g_autofree char *here = path_resolve(".");
	g_autofree char *git = path_join(folder, ".git");
	g_autofree char *versions = path_join(folder, VERSIONS_FILE_NAME);

	if (g_strv_contains(STRV("/", "/tmp", "/var", "/var/tmp"), folder))
		return true;
	if (fs_exists(versions) ||
	    (fs_exists(git) && (!str_equal(folder, home) || str_equal(folder, here))))
		return false;
	return path_within(home, folder) || str_equal(scratch, folder);
}

/* The nearest folder from `start` upward that has `name` in it, or NULL. */
static char *nearest_with(const char *start, const char *name)
{
	g_autofree char *folder = g_strdup(start);

	for (; !is_shared(folder); str_replace(&folder, g_path_get_dirname(folder))) {
		g_autofree char *mark = path_join(folder, name);

		if (fs_exists(mark))
			return g_steal_pointer(&folder);
	}
	return NULL;
}

/* Moves *root out to `candidate`, which may be NULL, if that lies around it. */
static void widen(char **root, const char *candidate)
{
	if (candidate && path_within(*root, candidate) && !is_shared(candidate))
		str_replace(root, g_strdup(candidate));
}

char *project_root(const char *recipe_dir)
{
	char *root = path_resolve(recipe_dir);
	g_autofree char *work_tree = nearest_with(root, ".git");
	g_autofree char *pinned = nearest_with(root, VERSIONS_FILE_NAME);

	if (work_tree || pinned) {
		widen(&root, work_tree);
		widen(&root, pinned);
		g_autofree char *above = g_path_get_dirname(root);
		g_autofree char *git = path_join(root, ".git");
		g_autofree char *superproject =
			fs_is_file(git) ? nearest_with(above, ".gitmodules") : NULL;

		widen(&root, superproject);
		return root;
	}
	g_autofree char *parent = g_path_get_dirname(root);
	g_autofree char *grandparent = g_path_get_dirname(parent);
	g_autofree char *here = path_resolve(".");

	widen(&root, g_str_has_suffix(parent, "/recipes") ? grandparent : NULL);
	widen(&root, parent);
	widen(&root, here);
	return root;
}
