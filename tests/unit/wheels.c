#include "unit.h"

#include "base/str.h"
#include "conda/wheel.h"

TEST(a_file_name_is_split)
{
	g_autoptr(WheelId) plain =
		wheel_id_from_file_name("dist/Demo_.Tool-1.0+cu12-py2.py3-none-any.whl", NULL);
	g_autoptr(WheelId) tagged =
		wheel_id_from_file_name("a-1!2-12_b-cp312-abi3-linux_x86_64.whl", NULL);
	g_autoptr(GError) error = NULL;

	assert_string_equal(plain->name, "demo-tool");
	assert_string_equal(plain->version, "1.0+cu12");
	assert_string_equal(plain->build, "py2.py3-none-any");
	assert_null(plain->build_tag);
	assert_string_equal(tagged->build, "12_b-cp312-abi3-linux_x86_64");
	assert_int_equal(tagged->build_number, 12);
	assert_string_equal(tagged->abi, "abi3");
	for (const char *const *name = STRV("a-1-none-any.whl", "a-1-b1-py3-none-any.whl",
					    "<a>-1-py3-none-any.whl", "a-1-py3-none-any.whl\n");
	     *name; name++) {
		assert_null(wheel_id_from_file_name(*name, &error));
		assert_error_says(error, "is not named as a wheel is");
	}
	assert_null(wheel_id_from_file_name("a-tip-py3-none-any.whl", &error));
	assert_error_says(error, "'tip'");
}

TEST(a_version_is_normalised)
{
	static const char *const cases[][2] = {
		{ "24.06.00.dev05", "24.6.0.dev5" },
		{ "v0!1.0-RC.1", "1.0rc1" },
		{ "02!1alpha", "2!1a0" },
		{ "1.0-3", "1.0.post3" },
		{ "1preview2_rev-dev", "1rc2.post0.dev0" },
		{ "1+G0a_007-0b", "1+g0a.7.0b" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		assert_owned_string(wheel_normalise_version(cases[i][0]), cases[i][1]);
	for (const char *const *bad = STRV("", "1.", "1.0-", "1+", "1.0x", "1.dev1.post1"); *bad;
	     bad++)
		assert_null(wheel_normalise_version(*bad));
}

TEST(versions_are_in_pips_order)
{
	const char *const *rising =
		STRV("tip", "0.9", "1.dev9", "1.dev10", "1a1.dev0", "1a1", "1a1.post0", "1b0",
		     "1rc1", "1", "1+cu12", "1+cu12.0", "1+cu9", "1+9", "1+10", "1.post0.dev0",
		     "1.post0", "1.0.1.dev0", "1.10", "1!0.1");

	for (size_t i = 0; rising[i]; i++)
		for (size_t j = 0; j < i; j++) {
			assert_true(wheel_version_compare(rising[j], rising[i]) < 0);
			assert_true(wheel_version_compare(rising[i], rising[j]) > 0);
		}
	assert_int_equal(wheel_version_compare("0!01.0.0-C.1+A_02", "1rc1+a.2"), 0);
}

TEST(specifiers_are_met_as_pip_has_it)
{
	static const char *const cases[][3] = {
		/* The specifiers, a version that meets them, and one that does not. */
		{ "==1.0", "1+cu12", "1.post1" },     { "==1+cu12", "1.0+cu12", "1+cu11" },
		{ ">= 1.dev3, <2,", "1rc1", "2rc1" }, { "<=1", "1+cu12", "1.0.1" },
		{ ">1", "1.1.post1", "1.post1" },     { "!=3.9.*", "3.90", "3.9.2" },
		{ "~=1.4.2.post1", "1.4.10", "1.5" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		assert_true(wheel_version_meets(cases[i][1], cases[i][0]));
		assert_false(wheel_version_meets(cases[i][2], cases[i][0]));
	}
}

TEST(a_platform_tag_fits_its_processor)
{
	static const struct {
		const char *tag, *platform;
		bool fits;
	} cases[] = {
		{ "any", "noarch", true },
		{ "any", "linux-aarch64", true },
		{ "manylinux2014_aarch64.manylinux_2_17_aarch64", "linux-aarch64", true },
		{ "musllinux_1_2_i686", "linux-32", true },
		{ "linux_x86_64", "noarch", false },
		{ "linux_x86_64", "linux-aarch64", false },
		{ "linux_ppc64le", "linux-ppc64", false },
		{ "macosx_11_0_x86_64", "linux-64", false },
		{ "macosx_11_0_universal2", "osx-arm64", true },
		{ "win_amd64", "win-arm64", false },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		assert_int_equal(
			wheel_fits_platform(&(struct wheel_id){ .platform = (char *)cases[i].tag },
					    cases[i].platform),
			cases[i].fits);
}

TEST(python_and_abi_tags_fit_an_interpreter)
{
	static const struct {
		const char *tag, *abi, *python;
		bool fits;
	} cases[] = {
		{ "py2.py3", "none", "3.12", true },  { "py313", "none", "3.12", false },
		{ "cp312", "cp312", "3.12", true },   { "cp311", "cp311", "3.12", false },
		{ "cp39", "abi3", "3.12", true },     { "cp39", "abi3", "3.13t", false },
		{ "cp313", "cp313", "3.13t", false }, { "cp313", "cp313t", "3.13t", true },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		const struct wheel_id id = { .python = (char *)cases[i].tag,
					     .abi = (char *)cases[i].abi };

		assert_int_equal(wheel_fits_python(&id, cases[i].python), cases[i].fits);
	}
}

TEST(headers_may_be_folded_and_end_at_the_body)
{
	static const char text[] = "Tag: a\r\nTags: no\r\ntag:b,\r\n  c\r\n\r\nTag: body\r\n";
	g_autoptr(GBytes) file = g_bytes_new_static(text, sizeof(text) - 1);
	g_autoptr(GPtrArray) tags = wheel_headers(file, "Tag");

	assert_owned_string(strings_join(tags, "|"), "a|b, c");
	assert_null(wheel_header(file, "Name"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_file_name_is_split),
		cmocka_unit_test(a_version_is_normalised),
		cmocka_unit_test(versions_are_in_pips_order),
		cmocka_unit_test(specifiers_are_met_as_pip_has_it),
		cmocka_unit_test(a_platform_tag_fits_its_processor),
		cmocka_unit_test(python_and_abi_tags_fit_an_interpreter),
		cmocka_unit_test(headers_may_be_folded_and_end_at_the_body),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
