/* Reads members through a zip's central directory. The offsets are those of PKWARE's APPNOTE. */
#include <zlib.h>

#include "base/archive/zip.h"
#include "base/cancel.h"
#include "base/str.h"

#define TAIL_SIZE 65536
#define END_SIZE 22
#define LOCATOR_SIZE 20
#define END64_SIZE 56
#define ENTRY_SIZE 46
#define LOCAL_HEADER_SIZE 30
#define BLOCK_SIZE (256 << 10)

#define CONDA_DIRECTORY_MAX_MIB 1
#define DIRECTORY_MAX_MIB 64

/* The last bytes of the source, which usually hold everything that is needed. */
struct tail {
	struct byte_source *source;
	const char *kind;
	uint8_t *bytes;
	uint64_t offset;
	size_t size;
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
	return fail(error, ERR_INVALID, "%s is not a whole %s: %s", tail->source->name, tail->kind,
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

static enum zip_method method_of(const uint8_t *entry)
{
	uint64_t method = number(entry + 10, 2);
	bool is_encrypted = number(entry + 8, 2) & 1;

	return is_encrypted || (method != ZIP_STORED && method != ZIP_DEFLATED)
		       ? ZIP_UNREADABLE
		       : (enum zip_method)method;
}

/* Appends the entry at `bytes`, and returns its length; or 0 if there is none. */
static size_t parse_entry(const uint8_t *bytes, size_t available, GPtrArray *entries)
{
	if (available < ENTRY_SIZE || number(bytes, 4) != ZIP_DIRECTORY_ENTRY)
		return 0;
	size_t name_length = number(bytes + 28, 2), extra_length = number(bytes + 30, 2);
	size_t length = ENTRY_SIZE + name_length + extra_length + number(bytes + 32, 2);
	uint64_t fields[] = { number(bytes + 24, 4), number(bytes + 20, 4), number(bytes + 42, 4) };

	if (length > available)
		return 0;
	widen_fields(bytes + ENTRY_SIZE + name_length, extra_length, fields);
	struct zip_entry entry = { .name = g_strndup((const char *)bytes + ENTRY_SIZE, name_length),
				   .method = method_of(bytes),
				   .mode = (mode_t)number(bytes + 40, 2),
				   .crc = (uint32_t)number(bytes + 16, 4),
				   .size = fields[0],
				   .packed_size = fields[1],
				   .header_offset = fields[2] };

	g_ptr_array_add(entries, g_memdup2(&entry, sizeof(entry)));
	return length;
}

static void entry_free(void *entry)
{
	g_free(((struct zip_entry *)entry)->name);
	g_free(entry);
}

static GPtrArray *read_directory(const struct tail *tail, unsigned most_mib, GError **error)
{
	g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(entry_free);
	g_autofree char *too_large =
		g_strdup_printf("its zip directory is over the limit of %u MiB", most_mib);
	struct zip_span directory = { 0 };

	if (!locate_directory(tail, &directory, error))
		return NULL;
	if (directory.size > (uint64_t)most_mib << 20)
		return or_null(fail_damaged(tail, too_large, error));
	g_autofree uint8_t *bytes = g_malloc(directory.size);

	if (!read_bytes(tail, directory.offset, bytes, directory.size, error))
		return NULL;
	for (size_t at = 0, length; at < directory.size; at += length)
		if (!(length = parse_entry(bytes + at, directory.size - at, entries)))
			return or_null(fail_damaged(tail, "its zip directory is corrupt", error));
	return g_steal_pointer(&entries);
}

/* The data follows the local header, whose extra field may differ from the directory's. */
static bool locate_data(const struct tail *tail, const struct zip_entry *entry,
			struct zip_span *span, GError **error)
{
	uint8_t header[LOCAL_HEADER_SIZE];
	uint64_t total = tail->source->size;

	if (!read_bytes(tail, entry->header_offset, header, sizeof(header), error))
		return false;
	span->offset = entry->header_offset + sizeof(header) + number(header + 26, 2) +
		       number(header + 28, 2);
	span->size = entry->packed_size;
	span->crc = entry->crc;
	if (number(header, 4) != ZIP_LOCAL_HEADER || span->offset > total ||
	    span->size > total - span->offset)
		return fail_damaged(tail, "a member is not where its zip directory says", error);
	return true;
}

static void tail_clear(struct tail *tail)
{
	g_free(tail->bytes);
}

typedef struct tail Tail;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tail, tail_clear)

static bool read_tail(struct tail *tail, GError **error)
{
	tail->size = MIN(tail->source->size, TAIL_SIZE);
	tail->offset = tail->source->size - tail->size;
	tail->bytes = g_malloc(tail->size);
	return byte_source_read(tail->source, tail->offset, tail->bytes, tail->size, error);
}

bool zip_find(struct byte_source *source, const char *prefix, const char *suffix,
	      struct zip_span *span, GError **error)
{
	g_auto(Tail) tail = { source, ".conda package" };
	g_autoptr(GPtrArray) entries =
		read_tail(&tail, error) ? read_directory(&tail, CONDA_DIRECTORY_MAX_MIB, error)
					: NULL;
	g_autofree char *absent = g_strdup_printf("it has no %s*%s", prefix, suffix);

	for (guint i = 0; entries && i < entries->len; i++) {
		const struct zip_entry *entry = entries->pdata[i];

		if (!g_str_has_prefix(entry->name, prefix) ||
		    !g_str_has_suffix(entry->name, suffix))
			continue;
		if (entry->method != ZIP_STORED)
			return fail_damaged(&tail, "its zip members are compressed or encrypted",
					    error);
		return locate_data(&tail, entry, span, error);
	}
	return entries && fail_damaged(&tail, absent, error);
}

GPtrArray *zip_list(struct byte_source *source, const char *kind, GError **error)
{
	g_auto(Tail) tail = { source, kind };

	return read_tail(&tail, error) ? read_directory(&tail, DIRECTORY_MAX_MIB, error) : NULL;
}

bool zip_read_packed(struct byte_source *source, const struct zip_entry *entry, zip_sink sink,
		     void *data, GError **error)
{
	const struct tail no_tail = { source, "zip file", .offset = UINT64_MAX };
	g_autofree char *block = g_malloc(MIN(entry->packed_size, BLOCK_SIZE));
	struct zip_span span;

	if (!locate_data(&no_tail, entry, &span, error))
		return false;
	for (uint64_t done = 0; done < span.size; done += BLOCK_SIZE) {
		size_t size = MIN(span.size - done, BLOCK_SIZE);

		if (!cancel_check(error) ||
		    !byte_source_read(source, span.offset + done, block, size, error) ||
		    !sink(data, block, size, error))
			return false;
	}
	return true;
}

struct unpacking {
	const struct byte_source *source;
	const struct zip_entry *entry;
	zip_sink sink;
	void *data;
	z_stream stream;
	uint64_t size;
	uint32_t crc;
};

static bool fail_member(const struct unpacking *job, const char *why, GError **error)
{
	g_autofree char *name = str_printable(job->entry->name);

	return fail(error, ERR_INVALID, "%s: its member %s %s", job->source->name, name, why);
}

static bool pass_on(void *data, const void *bytes, size_t size, GError **error)
{
	struct unpacking *job = data;

	if (size > job->entry->size - job->size)
		return fail_member(job, "is corrupt", error);
	job->size += size;
	job->crc = (uint32_t)crc32_z(job->crc, bytes, size);
	return job->sink(job->data, bytes, size, error);
}

static bool inflate_block(void *data, const void *bytes, size_t size, GError **error)
{
	struct unpacking *job = data;
	Bytef out[32 << 10];

	job->stream.next_in = (Bytef *)bytes;
	job->stream.avail_in = (uInt)size;
	do {
		job->stream.next_out = out;
		job->stream.avail_out = sizeof(out);
		int status = inflate(&job->stream, Z_NO_FLUSH);

		if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
			return fail_member(job, "is corrupt", error);
		if (!pass_on(job, out, sizeof(out) - job->stream.avail_out, error))
			return false;
	} while (!job->stream.avail_out);
	return true;
}

bool zip_unpack(struct byte_source *source, const struct zip_entry *entry, zip_sink sink,
		void *data, GError **error)
{
	struct unpacking job = { source, entry, sink, data };

	if (entry->method == ZIP_UNREADABLE)
		return fail_member(&job, "is encrypted, or compressed in another way than deflate",
				   error);
	if (inflateInit2(&job.stream, -MAX_WBITS) != Z_OK)
		return fail(error, ERR_FAILED, "zlib cannot start");
	bool ok = zip_read_packed(
		source, entry, entry->method == ZIP_STORED ? pass_on : inflate_block, &job, error);

	inflateEnd(&job.stream);
	return ok && ((job.size == entry->size && job.crc == entry->crc) ||
		      fail_member(&job, "is corrupt", error));
}
