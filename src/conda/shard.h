/* The files of a sharded index (CEP 16): a shard for each package name, and the index of them. */
#pragma once

#include "conda/repodata.h"

#define SHARD_INDEX_FILE "repodata_shards.msgpack.zst"
#define SHARD_SUFFIX ".msgpack.zst" /* follows the shard's SHA-256 */
/* Of either kind of file, also when unpacked. msgpack-c can need 24 times as much memory. */
#define SHARD_MAX_BYTES ((size_t)64 << 20)

/* What repodata.json says of one name. */
struct shard {
	char *name;
	GArray *entries;    /* struct repodata_entry */
	GPtrArray *removed; /* a string list */
	char *sha256;       /* of the file that holds this; NULL until the caller sets it */
};

/* A list of struct shard, sorted by name. `repodata` must outlive it. */
GPtrArray *shards_split(const struct repodata *repodata);

enum shard_state {
	SHARD_CURRENT, /* it offers a client the same records, whoever wrote it */
	SHARD_STALE,
	SHARD_DAMAGED,
};

/* `file` is untrusted. */
enum shard_state shard_compare(const struct shard *shard, GBytes *file);

/*
 * `old` is the name's last file, or NULL. Run exports that only it has are kept (CEP 21). No two
 * calls give the same bytes, so a file that an index has given up is never needed again.
 */
GBytes *shard_to_bytes(const struct shard *shard, GBytes *old, GError **error);

typedef struct shard_index {
	const char *base_url, *shards_base_url; /* either may be relative, or empty */
	json_t *stored;                         /* owns the strings */
	GHashTable *stamps;
} ShardIndex;

/* One without shards, which sends clients for packages where `repodata` does. */
struct shard_index *shard_index_new(const struct repodata *repodata, const char *subdir);

/* `file` is untrusted. A damaged one is ERR_FAILED, and a newer version ERR_INVALID. */
struct shard_index *shard_index_parse(GBytes *file, const char *name, GError **error);
void shard_index_free(struct shard_index *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ShardIndex, shard_index_free)

/* The package names, as a sorted string list. */
GPtrArray *shard_index_names(const struct shard_index *index);

/* The SHA-256 of a name's shard, borrowed, or NULL. */
const char *shard_index_find(const struct shard_index *index, const char *name);

/* True if pkgtool noted in the index that the name's file holds just this, which saves a read. */
bool shard_index_vouches_for(const struct shard_index *index, const struct shard *shard);

/* Makes it name `shards`, each of which has its hash. True if that made a difference. */
bool shard_index_update(struct shard_index *index, const struct repodata *repodata,
			const GPtrArray *shards);

/* Since when, in Unix seconds, the index has known of a file without naming it; or 0. */
int64_t shard_index_retired_at(const struct shard_index *index, const char *sha256);

/* Notes that these hashes, and no others, are of such files. True if that made a difference. */
bool shard_index_set_retired(struct shard_index *index, const GPtrArray *hashes, int64_t now);

/* It is dated to the microsecond, so the file never returns to earlier bytes. */
GBytes *shard_index_to_bytes(struct shard_index *index);
