/*
 * The zip of a .conda or a wheel. libarchive is not used for it, since it reads far more of a
 * remote file than the directory, and writes data descriptors, which keep clients from unpacking
 * a package while they download it.
 */
#pragma once

#include "base/atomic_file.h"
#include "base/byte_source.h"
#include "base/fs.h"

enum zip_signature {
	ZIP_LOCAL_HEADER = 0x04034b50,
	ZIP_DIRECTORY_ENTRY = 0x02014b50,
	ZIP_END = 0x06054b50,
	ZIP64_END = 0x06064b50,
	ZIP64_END_LOCATOR = 0x07064b50,
};

#define ZIP64_EXTRA_FIELD 1

enum zip_method {
	ZIP_STORED = 0,
	ZIP_DEFLATED = 8,
	ZIP_UNREADABLE, /* any other, or encrypted */
};

/* A member, as the directory describes it. */
struct zip_entry {
	char *name;
	enum zip_method method;
	mode_t mode; /* 0 if its writer kept none */
	uint32_t crc;
	uint64_t size, packed_size, header_offset;
};

/* Where a member's bytes are. */
struct zip_span {
	uint64_t offset, size;
	uint32_t crc;
};

/* Finds the stored member of a .conda whose name starts and ends so. Its absence is ERR_INVALID. */
bool zip_find(struct byte_source *source, const char *prefix, const char *suffix,
	      struct zip_span *span, GError **error);

/*
 * The struct zip_entry of each member, in the directory's order. Damage is ERR_INVALID, here and
 * below. `kind` is what such an error calls the file: "wheel".
 */
GPtrArray *zip_list(struct byte_source *source, const char *kind, GError **error);

typedef bool (*zip_sink)(void *data, const void *bytes, size_t size, GError **error);

/* Gives `sink` the member's content piece by piece, and then checks its size and checksum. */
bool zip_unpack(struct byte_source *source, const struct zip_entry *entry, zip_sink sink,
		void *data, GError **error);

/* The same for its bytes as they lie in the file, which are not checked. */
bool zip_read_packed(struct byte_source *source, const struct zip_entry *entry, zip_sink sink,
		     void *data, GError **error);

typedef struct zip_writer ZipWriter;

/* Writes to an empty file, which it does not own. `timestamp` is in seconds. */
struct zip_writer *zip_writer_new(struct atomic_file *file, int64_t timestamp);

/* Begins a stored member of any size. */
bool zip_writer_begin(struct zip_writer *zip, const char *name, GError **error);

/* Begins a member that is compressed as it is added. */
bool zip_writer_begin_deflated(struct zip_writer *zip, const char *name, uint64_t size,
			       bool executable, GError **error);
bool zip_writer_add(struct zip_writer *zip, const void *data, size_t size, GError **error);
bool zip_writer_end(struct zip_writer *zip, GError **error);

/* A whole member of another zip, which is not unpacked. */
bool zip_writer_copy(struct zip_writer *zip, struct byte_source *source,
		     const struct zip_entry *entry, GError **error);

/* Writes the directory. */
bool zip_writer_finish(struct zip_writer *zip, GError **error);
void zip_writer_free(struct zip_writer *zip);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZipWriter, zip_writer_free)
