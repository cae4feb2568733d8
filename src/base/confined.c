#include "base/confined.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/str.h"

#define FOLDER_FLAGS (O_PATH | O_DIRECTORY | O_CLOEXEC)

struct confined {
	char *root; /* with links resolved */
	int root_fd;
	bool create;

	/* Paths come sorted, so most are in the folder of the one before. */
	char *last_folder;
	int last_fd;
};

struct confined *confined_open(const char *root, bool create, GError **error)
{
	if (create && !fs_make_dirs(root, error))
		return NULL;
	int fd = open(root, FOLDER_FLAGS);

	if (fd < 0)
		return or_null(fail_errno(error, "cannot open %s", root));
	struct confined *confined = g_new(struct confined, 1);

	*confined = (struct confined){ path_resolve(root), fd, create, NULL, -1 };
	return confined;
}

void confined_free(struct confined *confined)
{
	if (!confined)
		return;
	fs_close(&confined->root_fd);
	fs_close(&confined->last_fd);
	g_free(confined->last_folder);
	g_free(confined->root);
	g_free(confined);
}

static bool fail_outside(GError **error, const char *relative)
{
	return fail(error, ERR_INVALID, "the path '%s' leads out of its folder", relative);
}

char *confined_resolve(const char *root, const char *relative, GError **error)
{
	g_autofree char *real_root = path_resolve(root);
	g_autofree char *joined = path_join(real_root, relative);
	g_autofree char *path = path_resolve(joined);

	if (!path_is_contained(relative) || !path_within(path, real_root))
		return or_null(fail_outside(error, relative));
	return g_steal_pointer(&path);
}

char *confined_resolve_name(const char *root, const char *relative, GError **error)
{
	g_autofree char *parent = g_path_get_dirname(relative);
	g_autofree char *name = g_path_get_basename(relative);
	g_autofree char *folder = confined_resolve(root, parent, NULL);

	if (!folder || !path_is_contained(relative) || str_equal(name, "."))
		return or_null(fail_outside(error, relative));
	return path_join(folder, name);
}

static int follow_link(const struct confined *confined, const char *relative, GError **error)
{
	g_autofree char *target = confined_resolve(confined->root, relative, NULL);
	int fd = target ? open(target, FOLDER_FLAGS) : -1;

	if (fd < 0 && (!target || errno == ENOENT || errno == ELOOP))
		fail(error, ERR_INVALID, "'%s' is a link that leads out of its folder, or nowhere",
		     relative);
	else if (fd < 0)
		fail_errno(error, "cannot open %s/%s", confined->root, relative);
	return fd;
}

/* `name` is the last component of `relative`, and is in `parent`. */
static int enter(const struct confined *confined, int parent, const char *name,
		 const char *relative, GError **error)
{
	int fd = openat(parent, name, FOLDER_FLAGS | O_NOFOLLOW);
	struct stat info;

	if (fd < 0 && errno == ENOENT && confined->create &&
	    (mkdirat(parent, name, 0777) == 0 || errno == EEXIST))
		fd = openat(parent, name, FOLDER_FLAGS | O_NOFOLLOW);
	if (fd >= 0)
		return fd;
	if (errno == ENOTDIR && fstatat(parent, name, &info, AT_SYMLINK_NOFOLLOW) == 0 &&
	    S_ISLNK(info.st_mode))
		return follow_link(confined, relative, error);
	fail_errno(error, "cannot %s the folder %s/%s", confined->create ? "create" : "open",
		   confined->root, relative);
	return -1;
}

static int open_folder(const struct confined *confined, const char *folder, GError **error)
{
	g_autofree char *path = g_strconcat(folder, "/", NULL);
	AUTO_CLOSE int fd = -1;

	for (char *name = path, *slash; (slash = strchr(name, '/')); name = slash + 1) {
		if (slash == name)
			continue;
		*slash = '\0';
		int child = enter(confined, fd < 0 ? confined->root_fd : fd, name, path, error);

		*slash = '/';
		fs_close(&fd);
		fd = child;
		if (fd < 0)
			return -1;
	}
	return g_steal_fd(&fd);
}

bool confined_locate(struct confined *confined, const char *relative, struct place *place,
		     GError **error)
{
	const char *slash = strrchr(relative, '/');

	if (!path_is_contained(relative))
		return fail_outside(error, relative);
	*place = (struct place){ confined->root_fd, relative };
	if (!slash)
		return true;
	g_autofree char *folder = g_strndup(relative, slash - relative);

	if (!str_equal(folder, confined->last_folder)) {
		int fd = open_folder(confined, folder, error);

		if (fd < 0)
			return false;
		fs_close(&confined->last_fd);
		confined->last_fd = fd;
		str_replace(&confined->last_folder, g_steal_pointer(&folder));
	}
	*place = (struct place){ confined->last_fd, slash[1] ? slash + 1 : "." };
	return true;
}

bool confined_make_folder(struct confined *confined, const char *relative, GError **error)
{
	g_autofree char *inside = g_strconcat(relative, "/", NULL);
	struct place place;

	return confined_locate(confined, inside, &place, error);
}

int confined_create(struct confined *confined, const char *relative, mode_t mode, GError **error)
{
	const int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
	struct place place;

	if (!confined_locate(confined, relative, &place, error))
		return -1;
	AUTO_CLOSE int fd = openat(place.folder, place.name, flags, 0600);

	if (fd < 0 && errno == EEXIST && unlinkat(place.folder, place.name, 0) == 0)
		fd = openat(place.folder, place.name, flags, 0600);
	if (fd >= 0 && fchmod(fd, mode & 0777) == 0)
		return g_steal_fd(&fd);
	fail_errno(error, "cannot write %s/%s", confined->root, relative);
	return -1;
}

bool confined_symlink(struct confined *confined, const char *relative, const char *target,
		      GError **error)
{
	struct place place;

	if (!confined_locate(confined, relative, &place, error))
		return false;
	unlinkat(place.folder, place.name, 0);
	return symlinkat(target, place.folder, place.name) == 0 ||
	       fail_errno(error, "cannot create the link %s/%s", confined->root, relative);
}
