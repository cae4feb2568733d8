/* Random access to the bytes of a package, wherever it is. */
#pragma once

#include <stdint.h>

#include "base/fs.h"

/* An implementation makes this the first member of its own struct. */
typedef struct byte_source {
	const char *name; /* for errors: a path, or a URL without credentials */
	uint64_t size;
	/* Reads exactly `size` bytes. Never asked for bytes past the end. */
	bool (*read_at)(struct byte_source *source, uint64_t offset, void *buffer, size_t size,
			GError **error);
	void (*free)(struct byte_source *source);
} ByteSource;

struct byte_source *byte_source_from_file(const char *path, GError **error);

/* `name` and `data` must outlive the source. */
struct byte_source *byte_source_from_memory(const char *name, const void *data, size_t size);

/* Like read_at, but a range past the end is ERR_INVALID: the source is truncated. */
bool byte_source_read(struct byte_source *source, uint64_t offset, void *buffer, size_t size,
		      GError **error);
void byte_source_free(struct byte_source *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ByteSource, byte_source_free)
