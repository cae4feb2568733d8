#include "base/fs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/str.h"

#define FULL_DISK_BYTES (1 << 20)

void fs_close(int *fd)
{
	int saved = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}

char *path_expand_home(const char *path)
{
	return g_str_has_prefix(path, "~/") ? path_join(g_get_home_dir(), path + 2)
					    : g_strdup(path);
}

char *path_resolve(const char *path)
{
	char real[PATH_MAX];

	if (realpath(path, real))
		return g_strdup(real);
	g_autofree char *absolute = g_canonicalize_filename(path, NULL);
	g_autofree char *parent = g_path_get_dirname(absolute);
	g_autofree char *name = g_path_get_basename(absolute);
	g_autofree char *real_parent = path_resolve(parent);

	return path_join(real_parent, name);
}

bool path_is_contained(const char *relative)
{
	return !str_empty(relative) && *relative != '/' && !str_equal(relative, "..") &&
	       !g_str_has_prefix(relative, "../") && !g_str_has_suffix(relative, "/..") &&
	       !strstr(relative, "/../");
}

const char *path_within(const char *path, const char *folder)
{
	size_t length = strlen(folder);

	while (length && folder[length - 1] == '/')
		length--;
	if (strncmp(path, folder, length) != 0 || (path[length] && path[length] != '/'))
		return NULL;
	return path + length + strspn(path + length, "/");
}

char *path_relative_to(const char *path, const char *folder)
{
	g_autofree char *common = g_strdup(folder);
	GString *way = g_string_new(NULL);

	for (; !path_within(path, common); g_string_append(way, "../"))
		str_replace(&common, g_path_get_dirname(common));
	g_string_append(way, path_within(path, common));
	if (g_str_has_suffix(way->str, "/"))
		g_string_truncate(way, way->len - 1);
	return g_string_free(way->len ? way : g_string_append(way, "."), false);
}

bool fs_exists(const char *path)
{
	struct stat info;

	return lstat(path, &info) == 0;
}

bool fs_is_dir(const char *path)
{
	return g_file_test(path, G_FILE_TEST_IS_DIR);
}

bool fs_is_file(const char *path)
{
	return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

bool fs_is_full(const char *path)
{
	struct statvfs disk;

	if (statvfs(path, &disk) < 0)
		return false;
	return (disk.f_blocks && disk.f_bavail * disk.f_frsize < FULL_DISK_BYTES) ||
	       (disk.f_files && !disk.f_favail);
}

static char *fail_too_large(const char *path, size_t limit, GError **error)
{
	g_autofree char *most = str_size(limit);

	return or_null(fail(error, ERR_INVALID, "%s is larger than the file size limit of %s", path,
			    most));
}

char *fs_read(const char *path, size_t limit, size_t *size, GError **error)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	g_autofree char *content = NULL;
	size_t length = 0, room = 0;
	struct stat info;

	if (fd < 0 || fstat(fd, &info) < 0)
		return or_null(fail_errno(error, "cannot read %s", path));
	for (ssize_t got = 1; got; length += (size_t)got) {
		if (MAX((size_t)info.st_size, length) > limit)
			return fail_too_large(path, limit, error);
		/* The size is only a first guess: pipes and the kernel's files have none. */
		if (length == room) {
			room = MAX((size_t)info.st_size, 2 * room) + 4096;
			char *larger = g_try_realloc(content, room);

			if (!larger)
				return or_null(fail_errno(error, "cannot read %s", path));
			content = larger;
		}
		got = TEMP_FAILURE_RETRY(read(fd, content + length, room - length));
		if (got < 0)
			return or_null(fail_errno(error, "cannot read %s", path));
	}
	content[length] = '\0';
	if (size)
		*size = length;
	return g_steal_pointer(&content);
}

bool fs_write_fd(int fd, const void *data, size_t size, const char *path, GError **error)
{
	for (const char *rest = data; size;) {
		ssize_t written = TEMP_FAILURE_RETRY(write(fd, rest, size));

		if (written < 0)
			return fail_errno(error, "cannot write %s", path);
		rest += written;
		size -= (size_t)written;
	}
	return true;
}

bool fs_write_scratch(const char *path, const void *data, size_t size, mode_t mode, GError **error)
{
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, mode);

	if (fd < 0)
		return fail_errno(error, "cannot write %s", path);
	return fs_write_fd(fd, data, size, path, error);
}

bool fs_make_dirs(const char *path, GError **error)
{
	return g_mkdir_with_parents(path, 0777) == 0 || fail_errno(error, "cannot create %s", path);
}

bool fs_make_parent(const char *path, GError **error)
{
	g_autofree char *parent = g_path_get_dirname(path);

	return fs_make_dirs(parent, error);
}

GPtrArray *fs_list(const char *folder, GError **error)
{
	DIR *dir = opendir(folder);

	if (!dir)
		return or_null(fail_errno(error, "cannot list %s", folder));
	GPtrArray *names = strings_new();

	for (const struct dirent *entry; (entry = readdir(dir));)
		if (!str_equal(entry->d_name, ".") && !str_equal(entry->d_name, ".."))
			strings_add(names, entry->d_name);
	closedir(dir);
	strings_sort(names);
	return names;
}
