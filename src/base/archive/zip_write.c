/* Writes a zip of stored members, whose sizes are filled in when they end. */
#include <time.h>
#include <unistd.h>
#include <zlib.h>

#include "base/archive/zip.h"
#include "base/str.h"

#define VERSION_ZIP64 45
#define MADE_ON_UNIX (3 << 8)
#define FIRST_DOS_SECOND 315532800 /* 1980-01-01 */
#define LAST_DOS_SECOND 4354819198 /* 2107-12-31 */

struct zip_writer {
	struct atomic_file *file;
	uint32_t dos_time;
	uint64_t position;
	GByteArray *directory;
	unsigned count;

	/* The member that is being written. */
	char *name;
	uint64_t header_offset, size;
	uint32_t crc;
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

/* The fields that a local header and a directory entry share. Sizes are always zip64. */
static void put_description(GByteArray *out, const struct zip_writer *zip, unsigned extra_length)
{
	put(out, VERSION_ZIP64, 2);
	put(out, 0, 2); /* flags */
	put(out, 0, 2); /* method: stored */
	put(out, zip->dos_time, 4);
	put(out, zip->crc, 4);
	put(out, UINT32_MAX, 4);
	put(out, UINT32_MAX, 4);
	put(out, strlen(zip->name), 2);
	put(out, 4 + extra_length, 2);
}

static void put_name_and_sizes(GByteArray *out, const struct zip_writer *zip, unsigned extra_length)
{
	g_byte_array_append(out, (const guint8 *)zip->name, strlen(zip->name));
	put(out, ZIP64_EXTRA_FIELD, 2);
	put(out, extra_length, 2);
	put(out, zip->size, 8);
	put(out, zip->size, 8);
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
	bool far = zip->header_offset >= UINT32_MAX;

	put(out, ZIP_DIRECTORY_ENTRY, 4);
	put(out, MADE_ON_UNIX | VERSION_ZIP64, 2);
	put_description(out, zip, far ? 24 : 16);
	put(out, 0, 6); /* comment length, disk, internal attributes */
	put(out, 0100644U << 16, 4);
	put(out, MIN(zip->header_offset, UINT32_MAX), 4);
	put_name_and_sizes(out, zip, far ? 24 : 16);
	if (far)
		put(out, zip->header_offset, 8);
	zip->count++;
}

static bool append(struct zip_writer *zip, const void *data, size_t size, GError **error)
{
	zip->position += size;
	return atomic_file_write(zip->file, data, size, error);
}

bool zip_writer_begin(struct zip_writer *zip, const char *name, GError **error)
{
	str_replace(&zip->name, g_strdup(name));
	zip->header_offset = zip->position;
	zip->size = 0;
	zip->crc = 0;
	g_autoptr(GByteArray) header = local_header(zip);

	return append(zip, header->data, header->len, error);
}

bool zip_writer_add(struct zip_writer *zip, const void *data, size_t size, GError **error)
{
	/* Given no data, zlib starts the sum afresh. */
	if (size)
		zip->crc = (uint32_t)crc32_z(zip->crc, data, size);
	zip->size += size;
	return append(zip, data, size, error);
}

static bool seek(const struct zip_writer *zip, uint64_t offset, GError **error)
{
	return lseek(zip->file->fd, offset, SEEK_SET) >= 0 ||
	       fail_errno(error, "cannot write %s", zip->file->path);
}

bool zip_writer_end(struct zip_writer *zip, GError **error)
{
	g_autoptr(GByteArray) header = local_header(zip);

	add_directory_entry(zip);
	return seek(zip, zip->header_offset, error) &&
	       atomic_file_write(zip->file, header->data, header->len, error) &&
	       seek(zip, zip->position, error);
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

	if (zip->position >= UINT32_MAX)
		put_zip64_end(out, zip, directory_size);
	put(out, ZIP_END, 4);
	put(out, 0, 4); /* disk numbers */
	put(out, zip->count, 2);
	put(out, zip->count, 2);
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
	g_free(zip->name);
	g_free(zip);
}
