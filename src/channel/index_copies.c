#include "channel/index_copies.h"

#include <archive.h>
#include <archive_entry.h>
#include <zstd.h>

#include "base/archive/tar_writer.h"
#include "base/str.h"
#include "channel/backend/store.h"
#include "conda/repodata.h"

#define SHARD_INDEX "repodata_shards.msgpack.zst"

static GBytes *compress_zstd(GBytes *text)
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

static GBytes *compress_bzip2(GBytes *text)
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

static GBytes *decompress(GBytes *packed)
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
		       out->len + (size_t)got <= REPODATA_MAX_BYTES)
			g_string_append_len(out, block, got);
	archive_read_free(archive);
	return got == 0 ? g_string_free_to_bytes(g_steal_pointer(&out)) : NULL;
}

bool index_copy_read(struct backend *backend, const char *folder, const char *suffix, GBytes **text,
		     GError **error)
{
	g_autofree char *key = g_strconcat(folder, REPODATA_FILE, suffix, NULL);
	g_autoptr(GBytes) packed = NULL;

	if (!backend_read_optional(backend, key, REPODATA_MAX_BYTES, &packed, error))
		return false;
	*text = packed ? decompress(packed) : NULL;
	return *text || !packed ||
	       fail(error, ERR_FAILED, "%s/%s is damaged, or unpacks to more than %zu MiB",
		    backend->location, key, REPODATA_MAX_BYTES >> 20);
}

struct refresh {
	struct store *store;
	const char *folder, *original, *name;
};

/* The index is read after the copy, so a writer that holds an older index loses the swap. */
static bool copy_index(GBytes *content, GBytes **replacement, void *data, GError **error)
{
	const struct refresh *refresh = data;
	g_autofree char *key = g_strconcat(refresh->folder, refresh->original, NULL);
	g_autoptr(GBytes) text = NULL;

	if (content &&
	    !backend_read_optional(&refresh->store->backend, key, REPODATA_MAX_BYTES, &text, error))
		return false;
	if (!text)
		return true;
	if (g_str_has_suffix(refresh->name, ".zst"))
		*replacement = compress_zstd(text);
	else if (g_str_has_suffix(refresh->name, ".bz2"))
		*replacement = compress_bzip2(text);
	else
		*replacement = g_bytes_ref(text);
	return *replacement || fail(error, ERR_FAILED, "cannot compress %s", refresh->name);
}

/* Makes the file `stem` plus each suffix, where it exists, a copy of `original`. */
static bool refresh_each(struct refresh refresh, const char *stem, const char *const *suffixes,
			 GError **error)
{
	for (; *suffixes; suffixes++) {
		g_autofree char *name = g_strconcat(stem, *suffixes, NULL);
		g_autofree char *key = g_strconcat(refresh.folder, name, NULL);

		refresh.name = name;
		if (!store_update(refresh.store, key, REPODATA_MAX_BYTES, copy_index, &refresh,
				  error))
			return false;
	}
	return true;
}

bool index_compressed_refresh(struct store *store, const char *folder, const char *name,
			      GError **error)
{
	return refresh_each((struct refresh){ store, folder, name }, name, STRV(".zst", ".bz2"),
			    error);
}

bool index_copies_refresh(struct store *store, const char *folder, GError **error)
{
	/* The full index is a valid stand-in for conda-index's trimmed and unpatched ones. */
	static const char *const variants[] = { "current_repodata.json",
						"repodata_from_packages.json" };

	if (!index_compressed_refresh(store, folder, REPODATA_FILE, error))
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(variants); i++) {
		g_autofree char *key = g_strconcat(folder, variants[i], NULL);
		bool present;

		if (!store_has(store, key, &present, error) ||
		    (present && !refresh_each((struct refresh){ store, folder, REPODATA_FILE },
					      variants[i], STRV("", ".zst", ".bz2"), error)))
			return false;
	}
	return true;
}

bool index_shards_exist(struct store *store, const char *folder, bool *exist, GError **error)
{
	g_autofree char *key = g_strconcat(folder, SHARD_INDEX, NULL);

	return store_has(store, key, exist, error);
}

bool index_shards_refuse(struct store *store, const char *folder, GError **error)
{
	bool exist;

	if (!index_shards_exist(store, folder, &exist, error))
		return false;
	if (!exist)
		return true;
	g_autofree char *word = str_shell_word(store->backend.location);

	fail(error, ERR_FAILED,
	     "%s/%s" SHARD_INDEX
	     " is a sharded index: clients prefer it, and pkgtool cannot update it",
	     store->backend.location, folder);
	return fail_hint(error, "remove it with `pkgtool index %s --drop-shards`", word);
}

bool index_shards_drop(struct store *store, const char *folder, GError **error)
{
	g_autofree char *key = g_strconcat(folder, SHARD_INDEX, NULL);
	g_autofree char *shards = g_strconcat(folder, "shards/", NULL);
	bool exist;

	return index_shards_exist(store, folder, &exist, error) &&
	       (!exist || store->ops->remove(store, key, error)) &&
	       store_remove_folder(store, shards, error);
}
