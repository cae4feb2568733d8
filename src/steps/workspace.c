#include "steps/workspace.h"

#include <errno.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/str.h"

/* An installer can put any prefix up to this length in the place of ours in a binary. */
#define PREFIX_LENGTH 255

static char *default_root(void)
{
	/* Not $TMPDIR, which differs between logins, and on disk where /tmp is often in memory. */
	const char *parent = access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
	g_autofree char *real = path_resolve(parent);

	return g_strdup_printf("%s/pkgtool-%u", real, (unsigned)geteuid());
}

char *workspace_root(const char *given)
{
	if (!given)
		given = g_getenv("PKGTOOL_BUILD_ROOT");
	return str_empty(given) ? default_root() : path_resolve(given);
}

bool workspace_prepare_root(const char *root, GError **error)
{
	g_autofree char *standard = default_root();
	struct stat info;

	if (!str_equal(root, standard))
		return fs_make_dirs(root, error);
	if ((mkdir(root, 0700) < 0 && errno != EEXIST) || lstat(root, &info) < 0)
		fail_errno(error, "cannot create the build root %s", root);
	else if (!S_ISDIR(info.st_mode) || info.st_uid != geteuid() || (info.st_mode & 022))
		fail(error, ERR_INVALID, "the build root %s is not a private folder of yours",
		     root);
	else
		return true;
	return fail_hint(error, "remove it, or choose another with --build-root");
}

static char *padded_prefix(const char *folder, GError **error)
{
	g_autoptr(GString) prefix = g_string_new(folder);

	if (g_string_append(prefix, "/host_env")->len > PREFIX_LENGTH) {
		fail(error, ERR_INVALID, "%s is too long a path to hold a %d-byte prefix", folder,
		     PREFIX_LENGTH);
		return or_null(fail_hint(error, "choose a shorter --build-root"));
	}
	while (prefix->len < PREFIX_LENGTH)
		g_string_append(prefix, "_placehold");
	return g_strndup(prefix->str, PREFIX_LENGTH);
}

struct workspace *workspace_open(const char *root, const char *name, GError **error)
{
	g_autoptr(Workspace) workspace = g_new0(struct workspace, 1);
	g_autofree char *lock_path = g_strdup_printf("%s/%s.lock", root, name);

	workspace->folder = path_join(root, name);
	workspace->work = path_join(workspace->folder, "work");
	workspace->build_prefix = path_join(workspace->folder, "build_env");
	workspace->prefix = padded_prefix(workspace->folder, error);
	if (!workspace->prefix)
		return NULL;
	workspace->lock = lock_take(lock_path, LOCK_EXCLUSIVE, LOCK_WAIT_FOREVER, error);
	if (!workspace->lock || !fs_remove_large(workspace->folder, error) ||
	    !fs_make_dirs(workspace->work, error))
		return NULL;
	return g_steal_pointer(&workspace);
}

void workspace_close(struct workspace *workspace)
{
	if (!workspace)
		return;
	if (workspace->lock && !workspace->keep)
		fs_remove_large(workspace->folder, NULL);
	lock_release(workspace->lock);
	g_free(workspace->folder);
	g_free(workspace->work);
	g_free(workspace->prefix);
	g_free(workspace->build_prefix);
	g_free(workspace);
}

struct script_folders workspace_folders(const struct workspace *workspace)
{
	return (struct script_folders){ workspace->folder, workspace->work, workspace->prefix,
					workspace->build_prefix };
}
