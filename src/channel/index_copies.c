#include "channel/index_copies.h"

#include "base/archive/compress.h"
#include "base/str.h"
#include "channel/shards.h"
#include "conda/repodata.h"

bool index_copy_read(struct backend *backend, const char *folder, const char *suffix, GBytes **text,
		     GError **error)
{
	g_autofree char *key = g_strconcat(folder, REPODATA_FILE, suffix, NULL);
	g_autoptr(GBytes) packed = NULL;

	if (!backend_read_optional(backend, key, REPODATA_MAX_BYTES, &packed, error))
		return false;
	*text = packed ? decompress(packed, REPODATA_MAX_BYTES) : NULL;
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

	if (!shards_refresh(store, folder, error) ||
	    !index_compressed_refresh(store, folder, REPODATA_FILE, error))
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
