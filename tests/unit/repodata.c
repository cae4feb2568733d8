#include "unit.h"

#include "base/str.h"
#include "conda/repodata.h"

static struct repodata *parse(const char *text, GError **error)
{
	g_autoptr(GBytes) bytes = g_bytes_new(text, strlen(text));

	return repodata_parse(bytes, "noarch", "the index", error);
}

static json_t *written(const struct repodata *repodata)
{
	g_autoptr(GBytes) bytes = repodata_to_bytes(repodata);

	return json_loadb(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), 0, NULL);
}

TEST(an_empty_file_is_an_empty_index)
{
	g_autoptr(Repodata) repodata = parse("", NULL);
	g_autoptr(json_t) json = written(repodata);

	assert_owned_string(
		json_compact(json),
		"{\"info\":{\"subdir\":\"noarch\"},\"packages\":{},\"packages.conda\":{},"
		"\"removed\":[],\"repodata_version\":1}");
}

TEST(what_is_read_is_written_back)
{
	const char *text =
		"{\"packages\":{\"a\\\"\\u00e9\\n.tar.bz2\":{\"x\":[1,-0.5e+3,null,true]}},"
		" \"packages.conda\" : { } ,\"\":\"}\"}\n";
	g_autoptr(Repodata) repodata = parse(text, NULL);
	g_autoptr(json_t) before = json_loads(text, 0, NULL);
	g_autoptr(json_t) after = written(repodata);

	assert_true(json_equal(before, after));
	assert_true(repodata_has(repodata, "a\"é\n.tar.bz2"));
}

TEST(only_a_difference_is_a_change)
{
	g_autoptr(Repodata) repodata = parse("{\"packages.conda\":{\"a.conda\":{\"n\": 1}}}", NULL);
	g_autoptr(json_t) stored = json_pack("{s:i}", "n", 1);
	g_autoptr(PackageRecord) record = package_record_from_json(stored);

	repodata_set(repodata, "a.conda", record);
	repodata_set(repodata, "absent.conda", NULL);
	assert_false(repodata_changed(repodata));
	repodata_set(repodata, "a.conda", NULL);
	repodata_set(repodata, "b.tar.bz2", record);
	assert_true(repodata_changed(repodata));
	g_autoptr(json_t) json = written(repodata);

	assert_owned_string(json_compact(json),
			    "{\"packages\":{\"b.tar.bz2\":{\"n\":1}},\"packages.conda\":{}}");
}

TEST(damage_is_named)
{
	g_autofree char *brackets = g_strnfill(100000, '[');
	g_autofree char *deep = g_strconcat("{\"a\":", brackets, NULL);
	g_autoptr(GError) error = NULL;

	for (const char *const *text =
		     STRV("<html>", "[]", "{", "{}x", "{,}", "{\"a\":1,}", "{\"a\":01}",
			  "{\"a\":tru}", "{\"a\":\"\\x\"}", "{\"a\":[1 2]}", "{\"\\u0000\":1}",
			  "{\"packages\":[]}", "{\"packages\":{\"a\":1}}", deep);
	     *text; text++) {
		assert_null(parse(*text, &error));
		assert_error_says(error, "the index is damaged");
	}
	assert_null(parse("{\"repodata_version\":3}", &error));
	assert_error_says(error, "repodata_version 3");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_empty_file_is_an_empty_index),
		cmocka_unit_test(what_is_read_is_written_back),
		cmocka_unit_test(only_a_difference_is_a_change),
		cmocka_unit_test(damage_is_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
