/* Any MessagePack is safe to read as a shard and as a shard index, and what we then write from it
 * reads back as up to date. */
#include "conda/shard.h"
#include "base/archive/compress.h"
#include "base/str.h"

#define REPODATA                                                                                   \
	"{\"packages\":{\"a\":{\"name\":\"a\"}},\"v3\":{\"conda\":{\"a\":{\"name\":\"a\"}}}}"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* msgpack-c asks for room for as many items as an array claims, and copes if there is none. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
	return "allocator_may_return_null=1:max_allocation_size_mb=32";
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static void check_index(GBytes *file, const struct repodata *repodata, const GPtrArray *shards)
{
	g_autoptr(ShardIndex) index = shard_index_parse(file, "input", NULL);
	g_autoptr(GPtrArray) retired = strings_new();

	if (!index)
		return;
	strings_add(retired, "0123456789abcdef0");
	shard_index_update(index, repodata, shards);
	shard_index_set_retired(index, retired, 1);
	g_autoptr(GBytes) revised = shard_index_to_bytes(index);
	g_autoptr(ShardIndex) again = shard_index_parse(revised, "output", NULL);

	if (!again || !shard_index_vouches_for(again, shards->pdata[0]) ||
	    shard_index_update(again, repodata, shards) ||
	    shard_index_set_retired(again, retired, 2))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GBytes) packed = g_bytes_new_static(data, size);
	g_autoptr(GBytes) file = compress_zstd(packed);
	g_autoptr(GBytes) text = g_bytes_new_static(REPODATA, sizeof(REPODATA) - 1);
	g_autoptr(Repodata) repodata = repodata_parse(text, "noarch", "", NULL);
	g_autoptr(GPtrArray) shards = shards_split(repodata);
	struct shard *shard = shards->pdata[0];
	g_autoptr(GBytes) rewritten = shard_to_bytes(shard, file, NULL);

	shard_compare(shard, file);
	if (shard_compare(shard, rewritten) != SHARD_CURRENT)
		abort();
	shard->sha256 = hash_text(HASH_SHA256, "");
	check_index(file, repodata, shards);
	return 0;
}
