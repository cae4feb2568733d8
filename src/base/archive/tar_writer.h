/* Writes a zstd-compressed tar. Its bytes do not depend on the number of threads. */
#pragma once

#include <archive_entry.h>

#include "base/fs.h"

typedef struct archive_entry ArchiveEntry;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ArchiveEntry, archive_entry_free)

enum tar_style {
	TAR_PACKAGE,  /* GNU format, with the longest window that clients accept */
	TAR_SNAPSHOT, /* pax format, which keeps nanoseconds */
};

struct tar_options {
	enum tar_style style;
	int level;
	unsigned threads; /* 0 for one per core */
	bool (*sink)(void *data, const void *bytes, size_t size, GError **error);
	void *sink_data;
};

typedef struct tar_writer TarWriter;

struct tar_writer *tar_writer_new(const struct tar_options *options);
bool tar_writer_begin(struct tar_writer *tar, struct archive_entry *entry, GError **error);

/* The content of the entry that was begun, in pieces that add up to its size. */
bool tar_writer_add(struct tar_writer *tar, const void *data, size_t size, GError **error);
bool tar_writer_finish(struct tar_writer *tar, GError **error);
void tar_writer_free(struct tar_writer *tar);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TarWriter, tar_writer_free)
