#include "base/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/fs.h"

struct atomic_file *atomic_file_open(const char *path, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *temp_path = path_join(folder, ATOMIC_TEMP_PREFIX "XXXXXX");
	struct stat old;

	if (!fs_make_dirs(folder, error))
		return NULL;
	int fd = g_mkstemp_full(temp_path, O_RDWR | O_CLOEXEC, 0666);

	if (fd < 0)
		return or_null(fail_errno(error, "cannot write %s", path));
	if (stat(path, &old) == 0)
		fchmod(fd, old.st_mode & 0777);
	struct atomic_file *file = g_new(struct atomic_file, 1);

	*file = (struct atomic_file){ fd, g_strdup(path), g_steal_pointer(&temp_path) };
	return file;
}

bool atomic_file_write(struct atomic_file *file, const void *data, size_t size, GError **error)
{
	return fs_write_fd(file->fd, data, size, file->path, error);
}

static int rename_without_replacing(const char *from, const char *to)
{
	if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
		return 0;
	if (errno != EINVAL && errno != ENOSYS)
		return -1;
	/* NFS lacks the flag. There, link refuses a taken name, as rename does a full folder. */
	if (fs_is_dir(from))
		return rename(from, to);
	return link(from, to) < 0 ? -1 : unlink(from);
}

static bool sync_parent(const char *path, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(path);
	AUTO_CLOSE int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0 || (fsync(fd) < 0 && errno != EINVAL))
		return fail_errno(error, "cannot sync %s", folder);
	return true;
}

bool atomic_move(const char *from, const char *path, enum atomic_flags flags, GError **error)
{
	if ((flags & ATOMIC_NO_REPLACE ? rename_without_replacing : rename)(from, path) < 0) {
		if (errno == ENOTEMPTY)
			errno = EEXIST;
		return fail_errno(error, "cannot write %s", path);
	}
	return !(flags & ATOMIC_DURABLE) || sync_parent(path, error);
}

bool atomic_file_commit(struct atomic_file *file, enum atomic_flags flags, GError **error)
{
	if ((flags & ATOMIC_DURABLE) && fsync(file->fd) < 0)
		return fail_errno(error, "cannot write %s", file->path);
	int closed = close(file->fd);

	file->fd = -1;
	if (closed < 0)
		return fail_errno(error, "cannot write %s", file->path);
	if (!atomic_move(file->temp_path, file->path, flags, error))
		return false;
	g_clear_pointer(&file->temp_path, g_free);
	return true;
}

void atomic_file_free(struct atomic_file *file)
{
	if (!file)
		return;
	fs_close(&file->fd);
	if (file->temp_path)
		unlink(file->temp_path);
	g_free(file->temp_path);
	g_free(file->path);
	g_free(file);
}

bool atomic_write(const char *path, const void *data, size_t size, enum atomic_flags flags,
		  GError **error)
{
	g_autoptr(AtomicFile) file = atomic_file_open(path, error);

	return file && atomic_file_write(file, data, size, error) &&
	       atomic_file_commit(file, flags, error);
}

bool atomic_copy(const char *from, const char *path, enum atomic_flags flags, GError **error)
{
	AUTO_CLOSE int source = open(from, O_RDONLY | O_CLOEXEC);

	if (source < 0)
		return fail_errno(error, "cannot read %s", from);
	g_autoptr(AtomicFile) file = atomic_file_open(path, error);

	return file && fs_copy_fd(source, file->fd, path, error) &&
	       atomic_file_commit(file, flags, error);
}
