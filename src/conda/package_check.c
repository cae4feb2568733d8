/* The part of conda/package.h that looks for damage beyond the metadata. */
#include "conda/package.h"

#include "base/archive/archive_reader.h"

#define BZIP2_END_MARK UINT64_C(0x177245385090)
#define BZIP2_END_MARK_MASK ((UINT64_C(1) << 48) - 1)
/* Some writers pad the file to a whole tar record. */
#define TAIL_BYTES (10240 + 16)

/* The mark may start at any bit. */
static bool holds_end_mark(const uint8_t *bytes, size_t size)
{
	uint64_t window = 0;

	for (size_t i = size; i-- > 0;) {
		window = window >> 8 | (uint64_t)bytes[i] << 56;
		for (int shift = 9; shift <= 16; shift++)
			if ((window >> shift & BZIP2_END_MARK_MASK) == BZIP2_END_MARK)
				return true;
	}
	return false;
}

bool package_check_end(const char *path, GError **error)
{
	if (g_str_has_suffix(path, ".conda"))
		return true;
	g_autoptr(ByteSource) source = byte_source_from_file(path, error);
	uint8_t head[3], tail[TAIL_BYTES];

	if (!source || !byte_source_read(source, 0, head, sizeof(head), error))
		return false;
	if (memcmp(head, "BZh", sizeof(head)) != 0)
		return true;
	size_t size = MIN(sizeof(tail), source->size);

	return byte_source_read(source, source->size - size, tail, size, error) &&
	       (holds_end_mark(tail, size) || fail(error, ERR_INVALID, "%s is truncated", path));
}

static bool check_part(struct byte_source *source, const char *part, GError **error)
{
	g_autoptr(ArchiveReader) reader = archive_reader_open_part(source, part, error);

	return reader && archive_reader_skip_to_checksum(reader, error);
}

static bool check_tar(struct byte_source *source, GError **error)
{
	g_autoptr(ArchiveReader) reader = archive_reader_open(source, error);
	struct archive_entry *entry;

	while (reader && archive_reader_next(reader, &entry, error))
		if (!entry)
			return true;
	return false;
}

bool package_check_whole(const char *path, GError **error)
{
	g_autoptr(ByteSource) source = byte_source_from_file(path, error);

	if (!source)
		return false;
	if (archive_is_tar_package(source))
		return package_check_end(path, error) && check_tar(source, error);
	return check_part(source, "info-", error) && check_part(source, "pkg-", error);
}
