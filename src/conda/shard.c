#include "conda/shard.h"

#include "base/archive/compress.h"
#include "base/msgpack_json.h"
#include "base/str.h"
#include "conda/package.h"

#define INDEX_VERSION 1
#define STAMPS_KEY "pkgtool_stamps"
#define STAMP_DIGITS 15 /* so that one is a positive integer */
#define RETIRED_KEY "pkgtool_retired"
#define RETIRED_DIGITS 16 /* of a hash: every client downloads these */
#define NONCE_KEY "pkgtool_nonce"
#define EXPORTS_KEY "run_exports"
#define RECORD_HASH_KEYS STRV("sha256", "md5", "legacy_bz2_md5")

/* NULL unless the file holds a map. */
static json_t *decode(GBytes *file)
{
	g_autoptr(GBytes) packed = file && is_zstd(file) ? decompress(file, SHARD_MAX_BYTES) : NULL;
	g_autoptr(json_t) value = packed ? json_from_msgpack(packed) : NULL;

	return json_is_object(value) ? g_steal_pointer(&value) : NULL;
}

static GBytes *encode(const json_t *value, const char *const *hash_keys)
{
	g_autoptr(GBytes) packed = json_to_msgpack(value, hash_keys);
	GBytes *file = compress_zstd(packed);

	/* Only a lack of memory can cause this, and GLib's allocations end the same way. */
	if (!file)
		g_error("cannot compress %zu bytes", g_bytes_get_size(packed));
	return file;
}

static void shard_free(void *data)
{
	struct shard *shard = data;

	g_free(shard->name);
	g_array_unref(shard->entries);
	g_ptr_array_unref(shard->removed);
	g_free(shard->sha256);
	g_free(shard);
}

static void add_entry(GPtrArray *shards, GHashTable *by_name, const struct repodata_entry *entry)
{
	g_autoptr(json_t) written = repodata_entry_member(entry, "name");

	/* No client can ask for a record without a name. */
	if (!json_is_string(written))
		return;
	g_autofree char *name = g_ascii_strdown(json_string_value(written), -1);
	struct shard *shard = g_hash_table_lookup(by_name, name);

	if (!shard) {
		shard = g_new(struct shard, 1);
		*shard = (struct shard){ g_steal_pointer(&name),
					 g_array_new(false, false, sizeof(*entry)), strings_new() };
		g_ptr_array_add(shards, shard);
		g_hash_table_insert(by_name, shard->name, shard);
	}
	g_array_append_val(shard->entries, *entry);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp((*(struct shard *const *)a)->name, (*(struct shard *const *)b)->name);
}

GPtrArray *shards_split(const struct repodata *repodata)
{
	GPtrArray *shards = g_ptr_array_new_with_free_func(shard_free);
	g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GArray) entries = repodata_entries(repodata);
	g_autoptr(GPtrArray) removed = repodata_removed(repodata);

	for (guint i = 0; i < entries->len; i++)
		add_entry(shards, by_name, &g_array_index(entries, struct repodata_entry, i));
	for (guint i = 0; i < removed->len; i++) {
		g_autoptr(PackageId) id = package_id_from_file_name(removed->pdata[i]);
		struct shard *shard = id ? g_hash_table_lookup(by_name, id->name) : NULL;

		if (shard)
			strings_add(shard->removed, removed->pdata[i]);
	}
	g_ptr_array_sort(shards, compare_names);
	return shards;
}

static json_t *section_of(const json_t *content, const struct repodata_entry *entry)
{
	return json_object_get(entry->is_v3 ? json_object_get(content, REPODATA_V3) : content,
			       entry->section);
}

/* The entry's record as it comes back out of a shard that follows `old`, or NULL. */
static json_t *record_after(const struct repodata_entry *entry, const json_t *old)
{
	json_t *record = repodata_entry_json(entry);
	const json_t *before = json_object_get(section_of(old, entry), entry->key);
	json_t *exports = json_object_get(before, EXPORTS_KEY);

	for (const char *const *key = RECORD_HASH_KEYS; *key; key++) {
		const char *hash = json_get_text(record, *key);
		g_autofree char *lower = hash ? g_ascii_strdown(hash, -1) : NULL;

		json_set_text(record, *key, lower);
	}
	if (record && exports && !json_object_get(record, EXPORTS_KEY) &&
	    str_equal(json_get_text(before, "sha256"), json_get_text(record, "sha256")))
		json_object_set(record, EXPORTS_KEY, exports);
	return record;
}

static size_t count_records(const json_t *content)
{
	size_t count = json_object_size(json_object_get(content, REPODATA_TAR_SECTION)) +
		       json_object_size(json_object_get(content, REPODATA_CONDA_SECTION));
	json_t *v3 = json_object_get(content, REPODATA_V3), *section;
	const char *extension;

	json_object_foreach(v3, extension, section)
		count += json_object_size(section);
	return count;
}

/* Some indexers leave "removed" out of shards, which matters only for a file that is listed. */
static bool holds_entry(const struct shard *shard, const json_t *content,
			const struct repodata_entry *entry)
{
	g_autoptr(json_t) record = record_after(entry, content);

	return json_equal(record, json_object_get(section_of(content, entry), entry->key)) &&
	       strings_contain(shard->removed, entry->key) ==
		       json_has_text(json_object_get(content, "removed"), entry->key);
}

enum shard_state shard_compare(const struct shard *shard, GBytes *file)
{
	g_autoptr(json_t) content = decode(file);

	if (!content)
		return SHARD_DAMAGED;
	if (count_records(content) != shard->entries->len)
		return SHARD_STALE;
	for (guint i = 0; i < shard->entries->len; i++)
		if (!holds_entry(shard, content,
				 &g_array_index(shard->entries, struct repodata_entry, i)))
			return SHARD_STALE;
	return SHARD_CURRENT;
}

GBytes *shard_to_bytes(const struct shard *shard, GBytes *old, GError **error)
{
	g_autoptr(json_t) before = decode(old);
	g_autofree char *nonce = g_uuid_string_random();
	g_autoptr(json_t) content =
		json_pack("{s{} s{} so ss}", REPODATA_TAR_SECTION, REPODATA_CONDA_SECTION,
			  "removed", json_from_strings(shard->removed), NONCE_KEY, nonce);

	for (guint i = 0; i < shard->entries->len; i++) {
		const struct repodata_entry *entry =
			&g_array_index(shard->entries, struct repodata_entry, i);
		json_t *parent = entry->is_v3 ? json_object_member(content, REPODATA_V3) : content;

		if (json_object_set_new(json_object_member(parent, entry->section), entry->key,
					record_after(entry, before)) < 0)
			return or_null(fail(error, ERR_FAILED, "the record of %s cannot be read",
					    entry->key));
	}
	return encode(content, RECORD_HASH_KEYS);
}

/* Takes `stored`. */
static struct shard_index *index_of(json_t *stored)
{
	struct shard_index *index = g_new(struct shard_index, 1);
	const json_t *info = json_object_get(stored, "info");
	const json_t *stamps = json_object_get(stored, STAMPS_KEY);

	*index = (struct shard_index){
		json_get_text(info, "base_url") ?: "",
		json_get_text(info, "shards_base_url") ?: "",
		stored,
		g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
	};
	for (size_t i = 0; i < json_array_size(stamps); i++) {
		int64_t stamp = json_integer_value(json_array_get(stamps, i));

		g_hash_table_add(index->stamps, g_memdup2(&stamp, sizeof(stamp)));
	}
	return index;
}

struct shard_index *shard_index_new(const struct repodata *repodata, const char *subdir)
{
	g_autofree char *base_url = repodata_base_url(repodata);

	return index_of(json_pack("{si s{ss ss ss} s{}}", "version", INDEX_VERSION, "info",
				  "subdir", subdir, "base_url", base_url ?: "", "shards_base_url",
				  "./shards/", "shards"));
}

static bool is_well_formed(const json_t *stored)
{
	json_t *shards = json_object_get(stored, "shards"), *hash;
	const char *name;

	json_object_foreach(shards, name, hash)
		if (!json_is_string(hash) || !str_is_hex(json_string_value(hash), 64))
			return false;
	return json_is_object(shards) && json_is_object(json_object_get(stored, "info"));
}

struct shard_index *shard_index_parse(GBytes *file, const char *name, GError **error)
{
	g_autoptr(json_t) stored = decode(file);
	long long version = json_get_int(stored, "version");

	if (version > INDEX_VERSION)
		return or_null(fail(error, ERR_INVALID,
				    "%s has version %lld, and pkgtool knows up to %d", name,
				    version, INDEX_VERSION));
	if (!is_well_formed(stored))
		return or_null(fail(error, ERR_FAILED, "%s is damaged", name));
	return index_of(g_steal_pointer(&stored));
}

void shard_index_free(struct shard_index *index)
{
	if (!index)
		return;
	json_decref(index->stored);
	g_hash_table_unref(index->stamps);
	g_free(index);
}

GPtrArray *shard_index_names(const struct shard_index *index)
{
	return json_sorted_keys(json_object_get(index->stored, "shards"));
}

const char *shard_index_find(const struct shard_index *index, const char *name)
{
	return json_get_text(json_object_get(index->stored, "shards"), name);
}

/* A short digest that ties a shard's file to the text of the records in it. */
static int64_t stamp_of(const struct shard *shard, const char *sha256)
{
	g_autoptr(Hasher) hasher = hasher_new(HASH_SHA256);

	hasher_add_field(hasher, sha256);
	for (guint i = 0; i < shard->entries->len; i++) {
		const struct repodata_entry *entry =
			&g_array_index(shard->entries, struct repodata_entry, i);

		hasher_add_field(hasher, entry->section);
		hasher_add_field(hasher, entry->key);
		hasher_add_field(hasher, entry->text);
	}
	for (guint i = 0; i < shard->removed->len; i++)
		hasher_add_field(hasher, shard->removed->pdata[i]);
	g_autofree char *digest = hasher_finish(hasher);

	digest[STAMP_DIGITS] = '\0';
	return g_ascii_strtoll(digest, NULL, 16);
}

bool shard_index_vouches_for(const struct shard_index *index, const struct shard *shard)
{
	const char *sha256 = shard_index_find(index, shard->name);

	return sha256 &&
	       g_hash_table_contains(index->stamps, &(int64_t){ stamp_of(shard, sha256) });
}

/* Takes `value`; NULL removes the member. True if that made a difference. */
static bool change_member(json_t *object, const char *key, json_t *value)
{
	if (!value)
		return json_object_del(object, key) == 0;
	bool differs = !json_equal(json_object_get(object, key), value);

	json_object_set_new(object, key, value);
	return differs;
}

/* What both indexes must say alike. Channel relations are CEP 42. */
static bool copy_info(json_t *info, const struct repodata *repodata)
{
	g_autoptr(json_t) original = repodata_info(repodata);
	bool changed = false;

	for (const char *const *key =
		     STRV(REPODATA_REVISION_KEY, REPODATA_V3_SUMMARY_KEY, "channel_relations");
	     *key; key++)
		changed |= change_member(info, *key, json_incref(json_object_get(original, *key)));
	return changed;
}

bool shard_index_update(struct shard_index *index, const struct repodata *repodata,
			const GPtrArray *shards)
{
	json_t *hashes = json_object(), *stamps = json_array();
	bool changed = copy_info(json_object_get(index->stored, "info"), repodata);

	for (guint i = 0; i < shards->len; i++) {
		const struct shard *shard = shards->pdata[i];

		json_set_text(hashes, shard->name, shard->sha256);
		json_array_append_new(stamps, json_integer(stamp_of(shard, shard->sha256)));
	}
	changed |= change_member(index->stored, "shards", hashes);
	changed |= change_member(index->stored, STAMPS_KEY, stamps);
	return changed;
}

int64_t shard_index_retired_at(const struct shard_index *index, const char *sha256)
{
	g_autofree char *key = g_strndup(sha256, RETIRED_DIGITS);

	return json_get_int(json_object_get(index->stored, RETIRED_KEY), key);
}

bool shard_index_set_retired(struct shard_index *index, const GPtrArray *hashes, int64_t now)
{
	json_t *times = hashes->len ? json_object() : NULL;

	for (guint i = 0; i < hashes->len; i++) {
		g_autofree char *key = g_strndup(hashes->pdata[i], RETIRED_DIGITS);

		json_object_set_new(times, key,
				    json_integer(shard_index_retired_at(index, key) ?: now));
	}
	return change_member(index->stored, RETIRED_KEY, times);
}

GBytes *shard_index_to_bytes(struct shard_index *index)
{
	g_autoptr(GDateTime) now = g_date_time_new_now_utc();
	g_autofree char *date = g_date_time_format_iso8601(now);

	json_set_text(json_object_get(index->stored, "info"), "created_at", date);
	return encode(index->stored, STRV("shards"));
}
