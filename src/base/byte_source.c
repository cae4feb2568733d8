#include "base/byte_source.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/fs.h"

struct file_source {
	struct byte_source source;
	char *path;
	int fd;
};

struct memory_source {
	struct byte_source source;
	const char *data;
};

static bool fail_truncated(const struct byte_source *source, GError **error)
{
	return fail(error, ERR_INVALID, "%s is truncated", source->name);
}

static bool read_file_at(struct byte_source *source, uint64_t offset, void *buffer, size_t size,
			 GError **error)
{
	const struct file_source *file = (struct file_source *)source;

	for (size_t done = 0; done < size;) {
		ssize_t got = TEMP_FAILURE_RETRY(
			pread(file->fd, (char *)buffer + done, size - done, offset + done));

		if (got < 0)
			return fail_errno(error, "cannot read %s", source->name);
		if (got == 0)
			return fail_truncated(source, error);
		done += got;
	}
	return true;
}

static void free_file(struct byte_source *source)
{
	struct file_source *file = (struct file_source *)source;

	fs_close(&file->fd);
	g_free(file->path);
	g_free(file);
}

struct byte_source *byte_source_from_file(const char *path, GError **error)
{
	/* O_NONBLOCK: opening a FIFO must not wait for a writer. */
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat info;

	if (fd < 0 || fstat(fd, &info) < 0)
		return or_null(fail_errno(error, "cannot read %s", path));
	if (!S_ISREG(info.st_mode))
		return or_null(fail(error, ERR_INVALID, "%s is not a file", path));
	struct file_source *file = g_new(struct file_source, 1);

	file->path = g_strdup(path);
	file->fd = g_steal_fd(&fd);
	file->source = (struct byte_source){ file->path, info.st_size, read_file_at, free_file };
	return &file->source;
}

static bool read_memory_at(struct byte_source *source, uint64_t offset, void *buffer, size_t size,
			   GError **error G_GNUC_UNUSED)
{
	memcpy(buffer, ((struct memory_source *)source)->data + offset, size);
	return true;
}

static void free_memory(struct byte_source *source)
{
	g_free(source);
}

struct byte_source *byte_source_from_memory(const char *name, const void *data, size_t size)
{
	struct memory_source *memory = g_new(struct memory_source, 1);

	*memory = (struct memory_source){ { name, size, read_memory_at, free_memory }, data };
	return &memory->source;
}

bool byte_source_read(struct byte_source *source, uint64_t offset, void *buffer, size_t size,
		      GError **error)
{
	if (offset > source->size || size > source->size - offset)
		return fail_truncated(source, error);
	return size == 0 || source->read_at(source, offset, buffer, size, error);
}

void byte_source_free(struct byte_source *source)
{
	if (source)
		source->free(source);
}
