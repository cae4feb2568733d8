/* The parts of src/git that need no repository. */
#include "base/repo_url.h"
#include "base/str.h"
#include "conda/tag_version.h"
#include "unit.h"

TEST(descriptions_give_versions)
{
	static const char *const cases[][2] = {
		{ "v24.06.01", "24.06.01" },
		{ "v24.06.01-0-gabcdef0", "24.06.01" },
		{ "v24.09.00.dev-236-g426b1b0480", "24.09.00.dev236" },
		{ "v24.09.00.dev", "24.09.00.dev0" },
		{ "v24.06.01-5-gabcdef0", "24.06.01.post5" },
		{ "v24.06.01.rc1-5-gabcdef0", "24.06.01.rc1.post5" },
		{ "untagged-12-gabcdef0", "0.0.0.dev12" },
		{ "legion-24.06.0", "24.06.0" },
		{ "log4j-1.10-rc2", "1.10.rc2" },
		{ "release/2024-01-05", "2024_01_05" },
		{ "v1.0+vendor-3-gabcdef0", "1.0.post3+vendor" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(Description) description = description_parse(cases[i][0]);

		assert_non_null(description);
		assert_owned_string(description_version(description), cases[i][1]);
	}
	assert_null(description_parse("stable"));
	assert_null(description_parse("stable-3-gabcdef0"));
}

TEST(final_releases_are_told_from_the_rest)
{
	for (const char *const *tag = STRV("v1.0", "release-2", "1.0.post1", "v1.0+build"); *tag;
	     tag++)
		assert_true(tag_is_final(*tag));
	for (const char *const *tag = STRV("v1.0rc1", "v1.0-beta.2", "v1.0.dev", "v1.0a", "main");
	     *tag; tag++)
		assert_false(tag_is_final(*tag));
}

TEST(one_repository_has_many_spellings)
{
	assert_true(
		repo_url_same("https://me:pw@example.invalid/a.git/", "https://example.invalid/a"));
	assert_true(repo_url_same("file:///srv/a%20b/.git", "/srv/a b"));
	assert_false(repo_url_same("https://example.invalid/a", "https://example.invalid/b"));
	assert_owned_string(repo_url_base_name("git@example.invalid:legion.git"), "legion");
	assert_false(repo_url_is_local("git@example.invalid:legion.git"));
	assert_true(repo_url_is_local("./a:b"));
}

TEST(a_repository_s_own_addresses_are_followed_with_care)
{
	g_autoptr(GError) error = NULL;

	assert_owned_string(repo_url_follow("../b.git", "https://example.invalid/g/a.git/", NULL),
			    "https://example.invalid/g/b.git");
	assert_owned_string(repo_url_follow("../b", "git@example.invalid:a", NULL),
			    "git@example.invalid:b");
	assert_owned_string(repo_url_follow("../b", "/srv/a", NULL), "/srv/b");
	assert_null(repo_url_follow("/home/me/private", "https://example.invalid/a", &error));
	assert_error_says(error, "may not point at the local path");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(descriptions_give_versions),
		cmocka_unit_test(final_releases_are_told_from_the_rest),
		cmocka_unit_test(one_repository_has_many_spellings),
		cmocka_unit_test(a_repository_s_own_addresses_are_followed_with_care),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
