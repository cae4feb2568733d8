/* The one way to put a file under its final name: whole, or not at all. */
#pragma once

#include "base/fs.h"

enum atomic_flags {
	ATOMIC_DURABLE = 1 << 0,    /* on disk, name included, before commit returns */
	ATOMIC_NO_REPLACE = 1 << 1, /* ERR_CONFLICT if the name is taken */
};

/* A killed writer leaves at most a file of this prefix beside the final name. */
#define ATOMIC_TEMP_PREFIX ".pkgtool-tmp-"

typedef struct atomic_file {
	int fd; /* open for reading and writing */
	char *path;
	char *temp_path;
} AtomicFile;

/* Creates missing parent folders. A file that is replaced keeps its mode. */
struct atomic_file *atomic_file_open(const char *path, GError **error);
bool atomic_file_write(struct atomic_file *file, const void *data, size_t size, GError **error);
bool atomic_file_commit(struct atomic_file *file, enum atomic_flags flags, GError **error);

/* Discards the content unless it was committed. */
void atomic_file_free(struct atomic_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AtomicFile, atomic_file_free)

bool atomic_write(const char *path, const void *data, size_t size, enum atomic_flags flags,
		  GError **error);
bool atomic_copy(const char *from, const char *path, enum atomic_flags flags, GError **error);

/* Moves a finished file or folder into place on the same file system. */
bool atomic_move(const char *from, const char *path, enum atomic_flags flags, GError **error);
