/* Finds a member through a zip's central directory. The offsets are those of PKWARE's APPNOTE. */
#include "base/archive/zip.h"

#define TAIL_SIZE 65536
#define END_SIZE 22
#define LOCATOR_SIZE 20
#define END64_SIZE 56
#define ENTRY_SIZE 46
#define LOCAL_HEADER_SIZE 30

/* The last bytes of the source, which usually hold everything that is needed. */
struct tail {
	struct byte_source *source;
	uint8_t *bytes;
	uint64_t offset;
	size_t size;
};

struct entry {
	const char *name;
	size_t name_length;
	size_t length; /* of the whole directory entry */
	bool stored;
	uint32_t crc;
	uint64_t size, header_offset;
};

static uint64_t number(const uint8_t *bytes, size_t width)
{
	uint64_t value = 0;

	while (width--)
		value = value << 8 | bytes[width];
	return value;
}

static bool fail_damaged(const struct tail *tail, const char *why, GError **error)
{
	return fail(error, ERR_INVALID, "%s is not a whole .conda package: %s", tail->source->name,
		    why);
}

static bool read_bytes(const struct tail *tail, uint64_t offset, void *buffer, size_t size,
		       GError **error)
{
	uint64_t total = tail->source->size;

	if (offset < tail->offset || offset > total || size > total - offset)
		return byte_source_read(tail->source, offset, buffer, size, error);
	if (size > 0)
		memcpy(buffer, tail->bytes + (offset - tail->offset), size);
	return true;
}

static const uint8_t *find_end_record(const struct tail *tail)
{
	for (size_t after = END_SIZE; after <= tail->size; after++) {
		const uint8_t *record = tail->bytes + tail->size - after;

		if (number(record, 4) == ZIP_END && number(record + 20, 2) <= after - END_SIZE)
			return record;
	}
	return NULL;
}

static bool locate_directory(const struct tail *tail, struct zip_span *directory, GError **error)
{
	const uint8_t *end = find_end_record(tail);
	uint8_t end64[END64_SIZE];

	if (!end)
		return fail_damaged(tail, "it is truncated, or no zip file", error);
	directory->size = number(end + 12, 4);
	directory->offset = number(end + 16, 4);
	if (end - tail->bytes < LOCATOR_SIZE || number(end - LOCATOR_SIZE, 4) != ZIP64_END_LOCATOR)
		return true;
	if (!read_bytes(tail, number(end - LOCATOR_SIZE + 8, 8), end64, sizeof(end64), error))
		return false;
	if (number(end64, 4) != ZIP64_END)
		return fail_damaged(tail, "its zip64 record is corrupt", error);
	directory->size = number(end64 + 40, 8);
	directory->offset = number(end64 + 48, 8);
	return true;
}

/* Each of the three `fields` that is all ones has its real value in the zip64 extra field. */
static void widen_fields(const uint8_t *extra, size_t size, uint64_t fields[3])
{
	while (size >= 4 && number(extra + 2, 2) <= size - 4) {
		size_t length = number(extra + 2, 2), used = 0;

		for (int i = 0; i < 3 && number(extra, 2) == ZIP64_EXTRA_FIELD; i++)
			if (fields[i] == UINT32_MAX && used + 8 <= length) {
				fields[i] = number(extra + 4 + used, 8);
				used += 8;
			}
		extra += 4 + length;
		size -= 4 + length;
	}
}

static bool parse_entry(const uint8_t *bytes, size_t available, struct entry *entry)
{
	if (available < ENTRY_SIZE || number(bytes, 4) != ZIP_DIRECTORY_ENTRY)
		return false;
	size_t extra_length = number(bytes + 30, 2);
	uint64_t fields[] = { number(bytes + 24, 4), number(bytes + 20, 4), number(bytes + 42, 4) };

	entry->name = (const char *)bytes + ENTRY_SIZE;
	entry->name_length = number(bytes + 28, 2);
	entry->length = ENTRY_SIZE + entry->name_length + extra_length + number(bytes + 32, 2);
	if (entry->length > available)
		return false;
	widen_fields(bytes + ENTRY_SIZE + entry->name_length, extra_length, fields);
	entry->stored = number(bytes + 10, 2) == 0 && !(number(bytes + 8, 2) & 1);
	entry->crc = number(bytes + 16, 4);
	entry->size = fields[1];
	entry->header_offset = fields[2];
	return true;
}

/* The data follows the local header, whose extra field may differ from the directory's. */
static bool locate_data(const struct tail *tail, const struct entry *entry, struct zip_span *span,
			GError **error)
{
	uint8_t header[LOCAL_HEADER_SIZE];
	uint64_t total = tail->source->size;

	if (!entry->stored)
		return fail_damaged(tail, "its zip members are compressed or encrypted", error);
	if (!read_bytes(tail, entry->header_offset, header, sizeof(header), error))
		return false;
	span->offset = entry->header_offset + sizeof(header) + number(header + 26, 2) +
		       number(header + 28, 2);
	span->size = entry->size;
	span->crc = entry->crc;
	if (number(header, 4) != ZIP_LOCAL_HEADER || span->offset > total ||
	    span->size > total - span->offset)
		return fail_damaged(tail, "a member is not where its zip directory says", error);
	return true;
}

static bool search_directory(const struct tail *tail, const char *prefix, const char *suffix,
			     struct zip_span *span, GError **error)
{
	struct zip_span directory = { 0 };
	struct entry entry;

	if (!locate_directory(tail, &directory, error))
		return false;
	if (directory.size > ZIP_DIRECTORY_MAX_BYTES)
		return fail_damaged(tail, "its zip directory is over the limit of 1 MiB", error);
	g_autofree uint8_t *bytes = g_malloc(directory.size);

	if (!read_bytes(tail, directory.offset, bytes, directory.size, error))
		return false;
	for (size_t at = 0; at < directory.size; at += entry.length) {
		if (!parse_entry(bytes + at, directory.size - at, &entry))
			return fail_damaged(tail, "its zip directory is corrupt", error);
		g_autofree char *name = g_strndup(entry.name, entry.name_length);

		if (g_str_has_prefix(name, prefix) && g_str_has_suffix(name, suffix))
			return locate_data(tail, &entry, span, error);
	}
	g_autofree char *why = g_strdup_printf("it has no %s*%s", prefix, suffix);

	return fail_damaged(tail, why, error);
}

bool zip_find(struct byte_source *source, const char *prefix, const char *suffix,
	      struct zip_span *span, GError **error)
{
	size_t size = MIN(source->size, TAIL_SIZE);
	g_autofree uint8_t *bytes = g_malloc(size);
	const struct tail tail = { source, bytes, source->size - size, size };

	return byte_source_read(source, tail.offset, bytes, size, error) &&
	       search_directory(&tail, prefix, suffix, span, error);
}
