#include "unit.h"

#include <unistd.h>

#include "base/atomic_file.h"
#include "base/cancel.h"
#include "base/fs.h"
#include "base/hash.h"
#include "base/lock.h"
#include "base/str.h"
#include "base/text_file.h"
#include "base/tool.h"

TEST(controls_are_escaped)
{
	assert_owned_string(str_printable("é\033[2J\xc2\x9b\xff\n"),
			    "é\\x1b[2J\\xc2\\x9b\\xff\\x0a");
}

TEST(sizes_and_times_parse)
{
	uint64_t bytes;
	double seconds;

	assert_true(str_parse_size("1.5GiB", &bytes) && bytes == 3ULL << 29);
	assert_false(str_parse_size("-1", &bytes) || str_parse_size("1X", &bytes));
	assert_true(str_parse_duration("2h", &seconds) && seconds == 7200);
	assert_false(str_parse_duration("inf", &seconds));
}

TEST(misspellings_find_their_word)
{
	assert_string_equal(str_nearest("biuld", STRV("bisect", "build")), "build");
	assert_null(str_nearest("zzz", STRV("bisect", "build")));
}

TEST(text_is_normalised_or_refused)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(TextFile) file = text_file_from_bytes("f", "\xef\xbb\xbfx\r\ny", 7, &error);

	assert_string_equal(file->text, "x\ny\n");
	assert_null(text_file_from_bytes("f", "\xff\xfex\0", 4, &error));
	assert_error_says(error, "UTF-16");
	assert_null(text_file_from_bytes("f", "a\n<<<<<<< HEAD\n", 15, &error));
	assert_error_says(error, "f:2:1: merge-conflict marker");
}

TEST(an_error_points_out_a_no_break_space)
{
	const char text[] = "a:\u00a0b\nc: d\n";
	g_autoptr(GError) error = NULL;
	g_autoptr(TextFile) file = text_file_from_bytes("f", text, strlen(text), &error);

	fail_at(&error, (struct location){ file, 2, 2 }, "invalid");
	assert_error_says(error, "line 1 has a no-break space");
}

TEST(atomic_files_are_whole_or_absent)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(TempDir) folder = temp_dir_new(NULL, &error);
	g_autofree char *path = path_join(folder, "file");

	assert_true(atomic_write(path, "abc", 3, ATOMIC_DURABLE, &error));
	assert_false(atomic_write(path, "new", 3, ATOMIC_NO_REPLACE, &error));
	assert_true(error_is(error, ERR_CONFLICT));
	g_autoptr(GPtrArray) names = fs_list(folder, NULL);

	assert_int_equal(names->len, 1);
	assert_owned_string(hash_file(HASH_MD5, path, NULL), "900150983cd24fb0d6963f7d28e17f72");
}

TEST(a_lock_excludes_until_released)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(TempDir) folder = temp_dir_new(NULL, &error);
	g_autofree char *path = path_join(folder, "lock");
	struct lock *first = lock_take(path, LOCK_EXCLUSIVE, 0, &error);

	assert_null(lock_take(path, LOCK_SHARED, 0, &error));
	assert_int_equal(error_exit_code(error), EXIT_BUSY);
	lock_release(first);
	g_autoptr(Lock) second = lock_take(path, LOCK_EXCLUSIVE, 0, NULL);

	assert_non_null(second);
}

TEST(tools_give_output_or_a_cause)
{
	g_autoptr(GError) error = NULL;

	assert_owned_string(tool_output(&(struct tool_call){ STRV("echo", "hi") }, NULL), "hi");
	assert_null(tool_output(&(struct tool_call){ STRV("sh", "-c", "echo no >&2; exit 3") },
				&error));
	assert_error_says(error, "status 3: no");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(controls_are_escaped),
		cmocka_unit_test(sizes_and_times_parse),
		cmocka_unit_test(misspellings_find_their_word),
		cmocka_unit_test(text_is_normalised_or_refused),
		cmocka_unit_test(an_error_points_out_a_no_break_space),
		cmocka_unit_test(atomic_files_are_whole_or_absent),
		cmocka_unit_test(a_lock_excludes_until_released),
		cmocka_unit_test(tools_give_output_or_a_cause),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
