#include "upstream/git/git_data.h"

#include "base/str.h"
#include "upstream/git/libgit.h"
#include "upstream/git/reftable.h"

#define POINTER_MAX_BYTES 8192

/* What a linked work tree takes from its repository's folder. The rest there is the main one's. */
static const char *const shared_names[] = {
	"config", "hooks", "info", "lfs", "objects", "packed-refs", "refs", "shallow", NULL,
};

static const char *const left_out_names[] = {
	"commondir", "gitdir", "locked", "logs", "modules", "worktrees", REFTABLE_FOLDER, NULL,
};

/* With these, git would work on other files than the copy's, keep no reflog, or have to be new. */
static const char *const dropped_settings[] = {
	"core.worktree",
	"core.bare",
	"core.logAllRefUpdates",
	"extensions.refStorage",
	"extensions.relativeWorktrees",
	NULL,
};

/* The folder that `file` names after `prefix`, or NULL. */
static char *folder_named_in(const char *file, const char *prefix)
{
	g_autofree char *text =
		fs_is_file(file) ? fs_read(file, POINTER_MAX_BYTES, NULL, NULL) : NULL;

	if (!text || !g_str_has_prefix(text, prefix))
		return NULL;
	const char *name = g_strchomp(text + strlen(prefix));
	g_autofree char *parent = g_path_get_dirname(file);
	g_autofree char *folder =
		g_path_is_absolute(name) ? g_strdup(name) : path_join(parent, name);
	g_autofree char *head = path_join(folder, "HEAD");

	return fs_exists(head) ? path_resolve(folder) : NULL;
}

/* Some tools share these parts between checkouts by links, so a link stands for its target. */
static bool copy_part(const char *git_dir, const char *name, const char *copy, GError **error)
{
	g_autofree char *path = path_join(git_dir, name);
	g_autofree char *from = path_resolve(path);
	g_autofree char *to = path_join(copy, name);

	if (fs_is_dir(from))
		return fs_copy_tree(from, to, error);
	return !fs_is_file(from) || fs_copy_file(from, to, error);
}

static bool copy_shared_parts(const char *git_dir, const char *copy, GError **error)
{
	g_autofree char *pointer = path_join(git_dir, "commondir");
	g_autofree char *common = folder_named_in(pointer, "");
	g_autofree char *main_patterns = path_join(copy, "info/sparse-checkout");

	for (const char *const *name = shared_names; common && *name; name++)
		if (!copy_part(common, *name, copy, error))
			return false;
	return fs_remove(main_patterns, error);
}

static bool copy_own_parts(const char *git_dir, const char *copy, GError **error)
{
	g_autoptr(GPtrArray) names = fs_list(git_dir, error);

	for (guint i = 0; names && i < names->len; i++)
		if (!g_strv_contains(left_out_names, names->pdata[i]) &&
		    !copy_part(git_dir, names->pdata[i], copy, error))
			return false;
	return names != NULL;
}

/* git refuses to work with a configuration that cannot be read, so that one may stay. */
static bool drop_settings(const char *copy, const char *name, GError **error)
{
	g_autofree char *path = path_join(copy, name);
	g_autoptr(git_config) config = NULL;

	libgit_start();
	if (!fs_is_file(path) || git_config_open_ondisk(&config, path) < 0)
		return true;
	for (const char *const *key = dropped_settings; *key; key++) {
		int status = git_config_delete_multivar(config, *key, ".*");

		if (status < 0 && status != GIT_ENOTFOUND)
			return fail_libgit(error, "cannot write %s", path);
	}
	return true;
}

bool git_data_copy(const struct walk_entry *from, const char *to, GError **error)
{
	g_autofree char *git_dir = fs_is_dir(from->path) ? g_strdup(from->path)
							 : folder_named_in(from->path, "gitdir: ");

	if (!fs_remove(to, error))
		return false;
	if (!git_dir)
		return fs_copy_entry(from, to, error);
	return fs_make_dirs(to, error) && copy_shared_parts(git_dir, to, error) &&
	       copy_own_parts(git_dir, to, error) &&
	       (!reftable_is_in(git_dir) || reftable_copy_as_files(git_dir, to, error)) &&
	       drop_settings(to, "config", error) && drop_settings(to, "config.worktree", error);
}
