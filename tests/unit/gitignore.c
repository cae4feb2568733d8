#include "upstream/source/gitignore.h"

#include "unit.h"

TEST(patterns_mean_what_they_do_to_git)
{
	static const struct {
		const char *rules, *path;
		bool is_folder, ignored;
	} cases[] = {
		{ "*.o", "a/b/x.o", false, true },
		{ "*.o\r\n!keep.o\r\n", "a/keep.o", false, false },
		{ "/build", "build", true, true },
		{ "/build", "src/build", true, false },
		{ "build/", "src/build", true, true },
		{ "build/", "src/build", false, false },
		{ "doc/*.txt", "doc/a/x.txt", false, false },
		{ "a/**/z", "a/z", false, true },
		{ "a/**/z", "a/z/b/z", false, true },
		{ "a/**", "a", true, false },
		{ "a/**", "a/b/c", false, true },
		{ "#x", "#x", false, false },
		{ "\\#x  ", "#x", false, true },
		{ "x\\ ", "x ", false, true },
		{ "*", ".hidden", false, true },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(Gitignore) ignore = gitignore_new();

		gitignore_add(ignore, "", cases[i].rules);
		if (gitignore_matches(ignore, cases[i].path, cases[i].is_folder) !=
		    cases[i].ignored)
			fail_test("'%s' misjudges %s", cases[i].rules, cases[i].path);
	}
}

TEST(a_deeper_file_overrides_within_its_folder)
{
	g_autoptr(Gitignore) ignore = gitignore_new();

	gitignore_add(ignore, "", "*.log");
	gitignore_add(ignore, "a/b", "!*.log\n/x");
	assert_false(gitignore_matches(ignore, "a/b/c/run.log", false));
	assert_true(gitignore_matches(ignore, "a/run.log", false));
	assert_true(gitignore_matches(ignore, "a/b/x", false));
	assert_false(gitignore_matches(ignore, "a/b/c/x", false));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(patterns_mean_what_they_do_to_git),
		cmocka_unit_test(a_deeper_file_overrides_within_its_folder),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
