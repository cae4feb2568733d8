#include "upstream/source/patch.h"

#include <unistd.h>

#include "base/str.h"
#include "base/tool.h"
#include "files.h"

#define HEAD "--- a/f\n+++ b/f\n"
#define MIDDLE HEAD "@@ -1,7 +1,7 @@\n 1\n 2\n 3\n-4\n+four\n 5\n 6\n 7\n"

static bool apply(const char *folder, const char *text, GError **error)
{
	g_autoptr(Patch) patch = patch_parse("x.patch", text, strlen(text), error);

	return patch && patch_apply(patch, folder, error);
}

static void assert_patched(const char *before, const char *patch, const char *after)
{
	g_autoptr(TempDir) folder = temp_dir_new(NULL, NULL);
	g_autoptr(GError) error = NULL;

	put_text(folder, "f", before);
	apply(folder, patch, &error);
	assert_no_error(error);
	assert_owned_string(get_text(folder, "f"), after);
}

TEST(hunks_are_found_by_offset_and_fuzz)
{
	assert_patched("0\n0\n1\n2\n3\n4\n5\n6\n7\n", MIDDLE, "0\n0\n1\n2\n3\nfour\n5\n6\n7\n");
	assert_patched("x\ny\n3\n4\n5\n6\nz\n", MIDDLE, "x\ny\n3\nfour\n5\n6\nz\n");
}

TEST(line_ends_follow_the_file)
{
	assert_patched("a\r\nb\r\n", HEAD "@@ -1,2 +1,2 @@\n a\n-b\n+c\n", "a\r\nc\r\n");
	assert_patched("a\nb\n", "--- a/f\r\n+++ b/f\r\n@@ -1,2 +1,2 @@\r\n a\r\n-b\r\n+c",
		       "a\nc\n");
	assert_patched("a\n\nb",
		       HEAD "@@ -1,3 +1,3 @@\n a\n\n-b\n\\ No newline at end of file\n+b\n",
		       "a\n\nb\n");
}

TEST(the_strip_level_is_found)
{
	assert_patched("a\n", "--- f.orig\n+++ f\n@@ -1 +1 @@\n-a\n+b\n", "b\n");
	assert_patched("a\n",
		       "--- x.orig/f\t2024-01-31\n+++ x/f\t2024-01-31\n@@ -1 +1 @@\n-a\n+b\n",
		       "b\n");
	assert_patched("a\n",
		       "Subject: x\n---\n f | 1 +\n--- a/x/y/f\n+++ b/x/y/f\n@@ -1 +1 "
		       "@@\n-a\n+b\n-- \n2.39\n",
		       "b\n");
}

TEST(an_applied_patch_is_not_applied_again)
{
	assert_patched("1\n2\n3\nnew\n4\n5\n6\n",
		       HEAD "@@ -1,6 +1,7 @@\n 1\n 2\n 3\n+new\n 4\n 5\n 6\n",
		       "1\n2\n3\nnew\n4\n5\n6\n");
}

TEST(git_diffs_create_delete_rename_and_set_modes)
{
	g_autoptr(TempDir) folder = temp_dir_new(NULL, NULL);
	g_autofree char *script = path_join(folder, "new dir/run");
	g_autofree char *link = path_join(folder, "link");
	g_autoptr(GError) error = NULL;

	put_text(folder, "gone", "x\n");
	put_text(folder, "old", "kept\n");
	apply(folder,
	      "diff --git a/gone b/gone\ndeleted file mode 100644\n--- a/gone\n+++ /dev/null\n@@ "
	      "-1 +0,0 @@\n-x\n"
	      "diff --git a/old \"b/\\303\\251\"\nsimilarity index 100%\nrename from old\nrename "
	      "to \"\\303\\251\"\n"
	      "diff --git a/new dir/run b/new dir/run\nnew file mode 100755\nindex "
	      "0000000..e69de29\n"
	      "diff --git a/link b/link\nnew file mode 120000\n--- /dev/null\n+++ b/link\n@@ -0,0 "
	      "+1 @@\n+old\n"
	      "\\ No newline at end of file\n",
	      &error);
	assert_no_error(error);
	assert_null(get_text(folder, "gone"));
	assert_null(get_text(folder, "old"));
	assert_owned_string(get_text(folder, "\u00e9"), "kept\n");
	assert_int_equal(access(script, X_OK), 0);
	assert_owned_string(g_file_read_link(link, NULL), "old");
}

TEST(a_bad_patch_is_named_and_changes_nothing)
{
	static const char *const faults[][2] = {
		{ HEAD "@@ -1 +1 @@\n-a\n+b\n@@ -5 +5 @@\n-x\n+y\n",
		  "x.patch:6: the hunk for line 5 fits nowhere in f" },
		{ HEAD "@@ -1 +1 @@\n-a\n+b\n--- a/g\n+++ b/g\n@@ -1 +1 @@\n-a\n+b\n",
		  "x.patch:6: there is no file g" },
		{ HEAD "@@ -1,2 +1,2 @@\n-a\n+b\n", "x.patch:5: the hunk is shorter" },
		{ HEAD "@@ -1 +1 @@\n-a\n+b\n+c\n", "x.patch:6: the hunk is longer" },
		{ HEAD "@@ -1,0 +1,0 @@\n", "header is damaged" },
		{ HEAD "@@ -1 +0,0 @@\n-other\n", "fits nowhere" },
		{ "--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+b\n", "f exists already" },
		{ "diff --git a/f b/f\nindex 1..2 100644\n", "cut short" },
		{ "diff --git a/f b/f\nBinary files a/f and b/f differ\n", "git diff --binary" },
		{ "<html>Not Found</html>\n", "x.patch holds no unified diff" },
	};
	g_autoptr(TempDir) folder = temp_dir_new(NULL, NULL);

	put_text(folder, "f", "a\n");
	for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
		g_autoptr(GError) error = NULL;

		assert_false(apply(folder, faults[i][0], &error));
		assert_error_says(error, faults[i][1]);
		assert_owned_string(get_text(folder, "f"), "a\n");
	}
}

TEST(nothing_is_written_outside_the_folder)
{
	g_autoptr(TempDir) root = temp_dir_new(NULL, NULL);
	g_autofree char *folder = path_join(root, "work");
	g_autofree char *link = path_join(folder, "up");

	put_text(folder, "f", "a\n");
	assert_int_equal(symlink("..", link), 0);
	for (const char *const *path =
		     STRV("../escaped", "up/escaped", "own/escaped", ".git/config");
	     *path; path++) {
		g_autofree char *patch =
			g_strdup_printf("diff --git a/own b/own\nnew file mode 120000\n--- "
					"/dev/null\n+++ b/own\n@@ -0,0 +1 @@\n+..\n"
					"\\ No newline at end of file\n--- /dev/null\n+++ b/%s\n@@ "
					"-0,0 +1 @@\n+x\n",
					*path);

		g_autofree char *own = path_join(folder, "own");

		assert_true(fs_remove(own, NULL));
		assert_false(apply(folder, patch, NULL));
		assert_null(get_text(root, "escaped"));
	}
}

static char *random_lines(GRand *random, const char *like)
{
	GString *text = g_string_new(NULL);

	for (int i = 0; i < 40; i++) {
		int roll = g_rand_int_range(random, 0, like ? 20 : 1);

		if (roll <= 1)
			g_string_append_printf(text, "%d\n", g_rand_int_range(random, 0, 4));
		else if (roll > 2 && strlen(like) > 2 * (size_t)i + 1)
			g_string_append_len(text, like + 2 * i, 2);
	}
	return g_string_free(g_string_truncate(text, text->len - g_rand_boolean(random)), false);
}

TEST(what_diff_writes_turns_one_file_into_the_other)
{
	g_autoptr(TempDir) folder = temp_dir_new(NULL, NULL);
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int round = 0; round < 120; round++) {
		g_autofree char *before = random_lines(random, NULL);
		g_autofree char *after = random_lines(random, before);
		g_autofree char *context = g_strdup_printf("-U%d", round % 4);

		put_text(folder, "a/f", before);
		put_text(folder, "b/f", after);
		struct tool_call diff = { STRV("diff", context, "a/f", "b/f"), NULL, folder };
		g_autoptr(ToolResult) result = tool_run(&diff, NULL);

		if (result->status == 1)
			assert_patched(before, result->out->str, after);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(hunks_are_found_by_offset_and_fuzz),
		cmocka_unit_test(line_ends_follow_the_file),
		cmocka_unit_test(the_strip_level_is_found),
		cmocka_unit_test(an_applied_patch_is_not_applied_again),
		cmocka_unit_test(git_diffs_create_delete_rename_and_set_modes),
		cmocka_unit_test(a_bad_patch_is_named_and_changes_nothing),
		cmocka_unit_test(nothing_is_written_outside_the_folder),
		cmocka_unit_test(what_diff_writes_turns_one_file_into_the_other),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
