/*
 * The outer layer of a .conda: a zip of stored members. libarchive is not used for it, since it
 * reads far more of a remote file than the directory, and writes data descriptors, which keep
 * clients from unpacking a package while they download it.
 */
#pragma once

#include "base/atomic_file.h"
#include "base/byte_source.h"
#include "base/fs.h"

#define ZIP_DIRECTORY_MAX_BYTES (1 << 20)

enum zip_signature {
	ZIP_LOCAL_HEADER = 0x04034b50,
	ZIP_DIRECTORY_ENTRY = 0x02014b50,
	ZIP_END = 0x06054b50,
	ZIP64_END = 0x06064b50,
	ZIP64_END_LOCATOR = 0x07064b50,
};

#define ZIP64_EXTRA_FIELD 1

/* Where a member's bytes are. */
struct zip_span {
	uint64_t offset, size;
	uint32_t crc;
};

/* Finds the member whose name starts and ends so. Its absence is ERR_INVALID. */
bool zip_find(struct byte_source *source, const char *prefix, const char *suffix,
	      struct zip_span *span, GError **error);

typedef struct zip_writer ZipWriter;

/* Writes to an empty file, which it does not own. `timestamp` is in seconds. */
struct zip_writer *zip_writer_new(struct atomic_file *file, int64_t timestamp);
bool zip_writer_begin(struct zip_writer *zip, const char *name, GError **error);
bool zip_writer_add(struct zip_writer *zip, const void *data, size_t size, GError **error);
bool zip_writer_end(struct zip_writer *zip, GError **error);

/* Writes the directory. */
bool zip_writer_finish(struct zip_writer *zip, GError **error);
void zip_writer_free(struct zip_writer *zip);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZipWriter, zip_writer_free)
