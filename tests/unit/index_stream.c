#include "unit.h"

#include <zstd.h>

#include "base/fs.h"
#include "base/str.h"
#include "conda/record.h"
#include "conda/remote_index.h"

static const struct index_query demo = { "https://example.invalid/chan/", "noarch", STRV("demo") };

static const char sample[] =
	"{\"removed\": [\"demo-0-0.conda\", {\"}\": \"]\\\"\\\\\"}], \"repodata_version\": 1,\n"
	" \"packages\": {\"demo-1-0.tar.bz2\": {\"version\": \"1\"}},\n"
	" \"packages.conda\" : { \"demo-profiler-2-0.conda\": {\"depends\": [\"demo\"]},\n"
	"   \"demo-2\\u002b1-0.conda\" : {\"license\": \"{\\\"\"}, \"dem-1-0.conda\": {} } }";

static json_t *find(const void *bytes, size_t size, const struct index_query *query, GError **error)
{
	g_autoptr(TempDir) folder = temp_dir_new(NULL, NULL);
	g_autofree char *path = path_join(folder, "repodata");

	assert_true(fs_write_scratch(path, bytes, size, 0600, NULL));
	g_autoptr(GPtrArray) records = index_file_find(path, query, error);
	json_t *by_file = records ? json_object() : NULL;

	for (guint i = 0; records && i < records->len; i++) {
		const struct package_record *record = records->pdata[i];
		json_t *stored = json_copy(record->stored);

		json_object_del(stored, "fn");
		json_object_set_new(by_file, record->file_name, stored);
	}
	return by_file;
}

static char *found_text(const char *text, const struct index_query *query)
{
	g_autoptr(json_t) found = find(text, strlen(text), query, NULL);

	return found ? json_compact(found) : NULL;
}

TEST(only_the_name_asked_for_is_kept)
{
	assert_owned_string(
		found_text(sample, &demo),
		"{\"demo-1-0.tar.bz2\":{\"url\":\"https://example.invalid/chan/noarch/"
		"demo-1-0.tar.bz2\",\"version\":\"1\"},\"demo-2+1-0.conda\":{\"license\":"
		"\"{\\\"\",\"url\":\"https://example.invalid/chan/noarch/demo-2%2B1-0.conda\"}}");
}

TEST(a_file_is_found_and_base_url_moves_it)
{
	struct index_query query = { demo.channel, "noarch", .files = STRV("a-1-0.conda") };

	assert_owned_string(
		found_text("{\"packages.conda\": {\"a-1-0.conda\": {}, \"a-2-0.conda\": {}},"
			   "\"info\": {\"base_url\": \"../../pool\"}}",
			   &query),
		"{\"a-1-0.conda\":{\"url\":\"https://example.invalid/pool/a-1-0.conda\"}}");
}

TEST(an_empty_index_has_nothing)
{
	for (const char *const *text = STRV("", "{}", "{\"packages\": null}\n"); *text; text++)
		assert_owned_string(found_text(*text, &demo), "{}");
}

TEST(every_truncation_is_an_error)
{
	g_autoptr(GError) error = NULL;

	for (size_t size = 2; size < strlen(sample); size++) {
		assert_null(find(sample, size, &demo, &error));
		assert_error_says(error, "example.invalid/chan");
	}
	assert_null(find("<html></html>", 13, &demo, &error));
	assert_error_says(error, "web page");
}

TEST(a_huge_record_is_refused_only_if_wanted)
{
	g_autofree char *filler = g_strnfill(5 << 20, 'x');
	g_autofree char *text =
		g_strdup_printf("{\"packages\": {\"demo-1-0.tar.bz2\": {\"a\": \"%s\"}}}", filler);
	struct index_query other = { demo.channel, "noarch", STRV("other") };
	g_autoptr(GError) error = NULL;

	assert_null(find(text, strlen(text), &demo, &error));
	assert_error_says(error, "over 4 MiB");
	assert_owned_string(found_text(text, &other), "{}");
}

/* Records of changing length put every kind of token on the edge of a block. */
TEST(records_survive_block_edges_plain_and_compressed)
{
	g_autoptr(json_t) index = json_pack("{s:{}}", "packages.conda");
	json_t *records = json_object_get(index, "packages.conda");

	for (int i = 0; i < 12000; i++) {
		g_autofree char *file = g_strdup_printf("demo-%d-0.conda", i);
		g_autofree char *url = g_strconcat(demo.channel, "noarch/", file, NULL);
		g_autofree char *text = g_strnfill((size_t)i % 97, "\\\"}"[i % 3]);

		json_object_set_new(records, file,
				    json_pack("{s:[s], s:s}", "a", text, "url", url));
	}
	g_autofree char *text = json_pretty(index);
	g_autofree char *packed = g_malloc(strlen(text));
	size_t size = ZSTD_compress(packed, strlen(text), text, strlen(text), 1);
	g_autoptr(json_t) plain = find(text, strlen(text), &demo, NULL);
	g_autoptr(json_t) unpacked = find(packed, size, &demo, NULL);

	assert_true(json_equal(plain, records));
	assert_true(json_equal(unpacked, records));
	assert_null(find(packed, size / 2, &demo, NULL));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_the_name_asked_for_is_kept),
		cmocka_unit_test(a_file_is_found_and_base_url_moves_it),
		cmocka_unit_test(an_empty_index_has_nothing),
		cmocka_unit_test(every_truncation_is_an_error),
		cmocka_unit_test(a_huge_record_is_refused_only_if_wanted),
		cmocka_unit_test(records_survive_block_edges_plain_and_compressed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
