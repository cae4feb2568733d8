#include "base/archive/compress.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>
#include <zstd.h>

GBytes *compress_zstd(GBytes *text)
{
	size_t room = ZSTD_compressBound(g_bytes_get_size(text));
	void *packed = g_malloc(room);
	size_t size = ZSTD_compress(packed, room, g_bytes_get_data(text, NULL),
				    g_bytes_get_size(text), ZSTD_CLEVEL_DEFAULT);
	g_autoptr(GBytes) bytes = g_bytes_new_take(packed, ZSTD_isError(size) ? 0 : size);

	return ZSTD_isError(size) ? NULL : g_steal_pointer(&bytes);
}

static la_ssize_t append_block(struct archive *archive G_GNUC_UNUSED, void *out, const void *block,
			       size_t size)
{
	g_string_append_len(out, block, (gssize)size);
	return (la_ssize_t)size;
}

GBytes *compress_bzip2(GBytes *text)
{
	g_autoptr(GString) out = g_string_new(NULL);
	struct archive *archive = archive_write_new();
	struct archive_entry *entry = archive_entry_new();

	archive_entry_set_filetype(entry, AE_IFREG);
	archive_write_add_filter_bzip2(archive);
	archive_write_set_format_raw(archive);
	archive_write_set_bytes_in_last_block(archive, 1);
	bool ok = archive_write_open(archive, out, NULL, append_block, NULL) == ARCHIVE_OK &&
		  archive_write_header(archive, entry) == ARCHIVE_OK &&
		  archive_write_data(archive, g_bytes_get_data(text, NULL),
				     g_bytes_get_size(text)) >= 0 &&
		  archive_write_close(archive) == ARCHIVE_OK;

	archive_entry_free(entry);
	archive_write_free(archive);
	return ok ? g_string_free_to_bytes(g_steal_pointer(&out)) : NULL;
}

GBytes *decompress(GBytes *packed, size_t limit)
{
	g_autoptr(GString) out = g_string_new(NULL);
	struct archive *archive = archive_read_new();
	struct archive_entry *entry;
	char block[65536];
	la_ssize_t got = -1;

	archive_read_support_filter_zstd(archive);
	archive_read_support_filter_bzip2(archive);
	archive_read_support_format_raw(archive);
	if (archive_read_open_memory(archive, g_bytes_get_data(packed, NULL),
				     g_bytes_get_size(packed)) == ARCHIVE_OK &&
	    archive_read_next_header(archive, &entry) == ARCHIVE_OK)
		while ((got = archive_read_data(archive, block, sizeof(block))) > 0 &&
		       out->len + (size_t)got <= limit)
			g_string_append_len(out, block, got);
	archive_read_free(archive);
	return got == 0 ? g_string_free_to_bytes(g_steal_pointer(&out)) : NULL;
}

bool is_zstd(GBytes *packed)
{
	const guint32 magic = GUINT32_TO_LE(ZSTD_MAGICNUMBER);

	return g_bytes_get_size(packed) >= sizeof(magic) &&
	       memcmp(g_bytes_get_data(packed, NULL), &magic, sizeof(magic)) == 0;
}
