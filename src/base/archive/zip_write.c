/* Writes a zip. The sizes of its members are filled in when they end. */
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>

#include "base/archive/zip.h"

#define VERSION_DEFLATE 20
#define VERSION_ZIP64 45
#define FLAG_UTF8 (1 << 11)
#define MADE_ON_UNIX (3 << 8)
#define FIRST_DOS_SECOND 315532800 /* 1980-01-01 */
#define LAST_DOS_SECOND 4354819198 /* 2107-12-31 */

/* A member up to this size fits the 32-bit fields, even if deflating makes it grow. */
#define NARROW_MAX_BYTES (UINT32_MAX / 2)

struct zip_writer {
	struct atomic_file *file;
	uint32_t dos_time;
	uint64_t position;
	GByteArray *directory;
	unsigned count;

	/* The member that is being written. */
	struct zip_entry member;
	bool is_wide;       /* its sizes are in a zip64 field */
	z_stream *deflater; /* NULL unless it is being compressed */
};

static uint32_t dos_time(int64_t timestamp)
{
	time_t seconds = CLAMP(timestamp, FIRST_DOS_SECOND, LAST_DOS_SECOND);
	struct tm utc;

	gmtime_r(&seconds, &utc);
	return (uint32_t)(utc.tm_year - 80) << 25 | (utc.tm_mon + 1) << 21 | utc.tm_mday << 16 |
	       utc.tm_hour << 11 | utc.tm_min << 5 | utc.tm_sec / 2;
}

struct zip_writer *zip_writer_new(struct atomic_file *file, int64_t timestamp)
{
	struct zip_writer *zip = g_new0(struct zip_writer, 1);

	zip->file = file;
	zip->dos_time = dos_time(timestamp);
	zip->directory = g_byte_array_new();
	return zip;
}

static void put(GByteArray *out, uint64_t value, unsigned width)
{
	uint64_t little = GUINT64_TO_LE(value);

	g_byte_array_append(out, (const guint8 *)&little, width);
}

static unsigned version_needed(const struct zip_writer *zip)
{
	return zip->is_wide ? VERSION_ZIP64 : VERSION_DEFLATE;
}

/* The fields that a local header and a directory entry share. */
static void put_description(GByteArray *out, const struct zip_writer *zip, unsigned extra_length)
{
	const struct zip_entry *member = &zip->member;

	put(out, version_needed(zip), 2);
	put(out, g_str_is_ascii(member->name) ? 0 : FLAG_UTF8, 2);
	put(out, member->method, 2);
	put(out, zip->dos_time, 4);
	put(out, member->crc, 4);
	put(out, zip->is_wide ? UINT32_MAX : member->packed_size, 4);
	put(out, zip->is_wide ? UINT32_MAX : member->size, 4);
	put(out, strlen(member->name), 2);
	put(out, zip->is_wide ? 4 + extra_length : 0, 2);
}

static void put_name_and_sizes(GByteArray *out, const struct zip_writer *zip, unsigned extra_length)
{
	g_byte_array_append(out, (const guint8 *)zip->member.name, strlen(zip->member.name));
	if (!zip->is_wide)
		return;
	put(out, ZIP64_EXTRA_FIELD, 2);
	put(out, extra_length, 2);
	put(out, zip->member.size, 8);
	put(out, zip->member.packed_size, 8);
}

static GByteArray *local_header(const struct zip_writer *zip)
{
	GByteArray *out = g_byte_array_new();

	put(out, ZIP_LOCAL_HEADER, 4);
	put_description(out, zip, 16);
	put_name_and_sizes(out, zip, 16);
	return out;
}

static void add_directory_entry(struct zip_writer *zip)
{
	GByteArray *out = zip->directory;
	bool far = zip->member.header_offset >= UINT32_MAX;

	put(out, ZIP_DIRECTORY_ENTRY, 4);
	put(out, MADE_ON_UNIX | version_needed(zip), 2);
	put_description(out, zip, far ? 24 : 16);
	put(out, 0, 6); /* comment length, disk, internal attributes */
	put(out, (uint64_t)zip->member.mode << 16, 4);
	put(out, MIN(zip->member.header_offset, UINT32_MAX), 4);
	put_name_and_sizes(out, zip, far ? 24 : 16);
	if (far)
		put(out, zip->member.header_offset, 8);
	zip->count++;
}

static bool append(struct zip_writer *zip, const void *data, size_t size, GError **error)
{
	zip->position += size;
	return atomic_file_write(zip->file, data, size, error);
}

/* `most_bytes` is all that the member may come to. */
static bool begin(struct zip_writer *zip, struct zip_entry member, uint64_t most_bytes,
		  GError **error)
{
	g_free(zip->member.name);
	zip->member = member;
	zip->member.name = g_strdup(member.name);
	zip->member.header_offset = zip->position;
	zip->member.packed_size = 0;
	zip->is_wide = most_bytes > NARROW_MAX_BYTES || zip->position >= UINT32_MAX;
	g_autoptr(GByteArray) header = local_header(zip);

	return append(zip, header->data, header->len, error);
}

bool zip_writer_begin(struct zip_writer *zip, const char *name, GError **error)
{
	return begin(zip, (struct zip_entry){ (char *)name, ZIP_STORED, S_IFREG | 0644 },
		     UINT64_MAX, error);
}

bool zip_writer_begin_deflated(struct zip_writer *zip, const char *name, uint64_t size,
			       bool executable, GError **error)
{
	mode_t mode = S_IFREG | (executable ? 0755 : 0644);

	zip->deflater = g_new0(z_stream, 1);
	if (deflateInit2(zip->deflater, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -MAX_WBITS, 8,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		return fail(error, ERR_FAILED, "zlib cannot start");
	return begin(zip, (struct zip_entry){ (char *)name, ZIP_DEFLATED, mode }, size, error);
}

static bool add_packed(void *writer, const void *data, size_t size, GError **error)
{
	struct zip_writer *zip = writer;

	zip->member.packed_size += size;
	return append(zip, data, size, error);
}

static bool add_deflated(struct zip_writer *zip, const void *data, size_t size, int flush,
			 GError **error)
{
	Bytef out[32 << 10];

	zip->deflater->next_in = (Bytef *)data;
	zip->deflater->avail_in = (uInt)size;
	do {
		zip->deflater->next_out = out;
		zip->deflater->avail_out = sizeof(out);
		deflate(zip->deflater, flush);
		if (!add_packed(zip, out, sizeof(out) - zip->deflater->avail_out, error))
			return false;
	} while (!zip->deflater->avail_out);
	return true;
}

static void deflater_free(z_stream *deflater)
{
	deflateEnd(deflater);
	g_free(deflater);
}

bool zip_writer_add(struct zip_writer *zip, const void *data, size_t size, GError **error)
{
	/* Given no data, zlib starts the sum afresh. */
	if (size)
		zip->member.crc = (uint32_t)crc32_z(zip->member.crc, data, size);
	zip->member.size += size;
	return zip->deflater ? add_deflated(zip, data, size, Z_NO_FLUSH, error)
			     : add_packed(zip, data, size, error);
}

static bool seek(const struct zip_writer *zip, uint64_t offset, GError **error)
{
	return lseek(zip->file->fd, offset, SEEK_SET) >= 0 ||
	       fail_errno(error, "cannot write %s", zip->file->path);
}

bool zip_writer_end(struct zip_writer *zip, GError **error)
{
	if (zip->deflater && !add_deflated(zip, NULL, 0, Z_FINISH, error))
		return false;
	g_clear_pointer(&zip->deflater, deflater_free);
	g_autoptr(GByteArray) header = local_header(zip);

	add_directory_entry(zip);
	return seek(zip, zip->member.header_offset, error) &&
	       atomic_file_write(zip->file, header->data, header->len, error) &&
	       seek(zip, zip->position, error);
}

bool zip_writer_copy(struct zip_writer *zip, struct byte_source *source,
		     const struct zip_entry *entry, GError **error)
{
	return begin(zip, *entry, MAX(entry->size, entry->packed_size), error) &&
	       zip_read_packed(source, entry, add_packed, zip, error) && zip_writer_end(zip, error);
}

static void put_zip64_end(GByteArray *out, const struct zip_writer *zip, uint64_t directory_size)
{
	put(out, ZIP64_END, 4);
	put(out, 44, 8); /* the size of the rest of this record */
	put(out, MADE_ON_UNIX | VERSION_ZIP64, 2);
	put(out, VERSION_ZIP64, 2);
	put(out, 0, 8); /* disk numbers */
	put(out, zip->count, 8);
	put(out, zip->count, 8);
	put(out, directory_size, 8);
	put(out, zip->position, 8);

	put(out, ZIP64_END_LOCATOR, 4);
	put(out, 0, 4); /* disk number */
	put(out, zip->position + directory_size, 8);
	put(out, 1, 4); /* disks */
}

bool zip_writer_finish(struct zip_writer *zip, GError **error)
{
	GByteArray *out = zip->directory;
	uint64_t directory_size = out->len;

	if (zip->position >= UINT32_MAX || zip->count >= UINT16_MAX)
		put_zip64_end(out, zip, directory_size);
	put(out, ZIP_END, 4);
	put(out, 0, 4); /* disk numbers */
	put(out, MIN(zip->count, UINT16_MAX), 2);
	put(out, MIN(zip->count, UINT16_MAX), 2);
	put(out, directory_size, 4);
	put(out, MIN(zip->position, UINT32_MAX), 4);
	put(out, 0, 2); /* comment length */
	return append(zip, out->data, out->len, error);
}

void zip_writer_free(struct zip_writer *zip)
{
	if (!zip)
		return;
	g_byte_array_unref(zip->directory);
	g_clear_pointer(&zip->deflater, deflater_free);
	g_free(zip->member.name);
	g_free(zip);
}
