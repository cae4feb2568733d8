#include "unit.h"

#include <signal.h>
#include <sys/wait.h>

#include "base/fs.h"
#include "base/parallel.h"
#include "base/spawn.h"
#include "base/str.h"
#include "run/guard/load.h"
#include "run/supervisor/secrets.h"
#include "run/supervisor/supervise.h"

static TempDir *scratch;

/* Runs a shell script with its output in the log `name`. */
static struct run_result *run_script(const char *name, const char *script,
				     struct run_request request)
{
	g_autofree char *log = path_join(scratch, name);

	request.argv = STRV("sh", "-c", script);
	request.log_path = log;
	return supervise(&request, NULL);
}

TEST(a_secret_is_masked_wherever_the_stream_is_cut)
{
	const char *const *secrets = STRV("abab", "", "ababc", "two\nlines");
	const char *text = "aababc abab two\nlines aba";

	for (size_t cut = 0; cut <= strlen(text); cut++) {
		g_autoptr(GString) pending = g_string_new_len(text, (gssize)cut);
		g_autoptr(GString) masked = g_string_new(NULL);

		secrets_mask_stream(secrets, pending, masked, true);
		secrets_mask_stream(secrets, g_string_append(pending, text + cut), masked, false);
		assert_string_equal(masked->str,
				    "a" SECRET_MASK " " SECRET_MASK " " SECRET_MASK " aba");
	}
}

TEST(the_log_has_both_streams_and_no_secret)
{
	g_autoptr(RunResult) result =
		run_script("log",
			   "printf hun; sleep .05; echo ter2 >&2; printf s3://me:p; sleep .05; "
			   "printf w@b/; cat",
			   (struct run_request){ .secrets = STRV("hunter2") });

	assert_int_equal(result->status, 0);
	assert_owned_string(fs_read(result->log_path, 100, NULL, NULL), SECRET_MASK "\ns3://b/");
}

TEST(a_failure_shows_the_status_the_log_and_its_last_lines)
{
	g_autoptr(RunResult) result = run_script(
		"log", "seq 100000; printf '1%%\\r\\033[31mbroken\\033[0m\\a\\r\\n'; exit 3",
		(struct run_request){ 0 });
	g_autoptr(GError) error = NULL;

	assert_true(g_str_has_prefix(result->log_tail, "99982\n"));
	assert_false(run_check(result, "step demo", &error));
	assert_true(g_str_has_prefix(error->message, "step demo failed with exit status 3 after "));
	assert_non_null(strstr(error->message, result->log_path));
	assert_error_says(error, "  | 100000\n  | broken\\x07");
}

TEST(the_environment_is_exact_with_or_without_a_launcher)
{
	for (const char *const *launcher = STRV("", "env", "env -i -C /"); *launcher; launcher++) {
		g_autoptr(RunResult) result = run_script(
			"log", "env | grep -v '^\\(SHLVL\\|_\\|OLDPWD\\)=' | sort",
			(struct run_request){ .env = STRV("A=1 '2'", "PATH=/usr/bin:/bin"),
					      .folder = "/usr",
					      .settings.launcher = *launcher });

		assert_string_equal(result->log_tail, "A=1 '2'\nPATH=/usr/bin:/bin\nPWD=/usr");
	}
}

TEST(a_program_that_a_script_cannot_start_is_a_launch_failure)
{
	g_autoptr(RunResult) missing =
		run_script("log", "no-such-compiler", (struct run_request){ 0 });
	g_autoptr(RunResult) failed =
		run_script("log", "no-such-compiler; exit 1", (struct run_request){ 0 });
	g_autoptr(RunResult) lost =
		run_script("log", "true", (struct run_request){ .folder = "/no/such" });
	g_autoptr(GError) error = NULL;

	assert_int_equal(failed->outcome, RUN_EXITED);
	assert_non_null(strstr(lost->launch_failure, "cannot enter /no/such"));
	assert_false(run_check(missing, "test", &error));
	assert_true(error_is(error, ERR_LAUNCH));
	assert_error_says(error, "no-such-compiler");
}

TEST(a_full_disk_ends_the_run_and_names_the_log)
{
	struct run_request request = { .argv = STRV("yes"), .log_path = "/dev/full" };
	g_autoptr(GError) error = NULL;

	assert_null(supervise(&request, &error));
	assert_error_says(error, "/dev/full");
}

/* Each leaves an orphan that holds its log open, and signals its own process group. */
static bool run_numbered(size_t index, void *data G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
	g_autofree char *name = g_strdup_printf("%zu", index);
	g_autofree char *script =
		g_strdup_printf("trap '' HUP; (sleep 300 & echo $!); kill -HUP 0; exit %zu", index);
	g_autoptr(RunResult) result = run_script(name, script, (struct run_request){ 0 });

	return result && result->status == (int)index &&
	       kill((pid_t)g_ascii_strtoll(result->log_tail, NULL, 10), 0) < 0;
}

TEST(runs_on_several_threads_keep_apart)
{
	assert_true(parallel_for(24, 12, run_numbered, NULL, NULL));
}

TEST(our_own_children_are_not_load)
{
	g_autoptr(LoadMeter) meter = load_meter_new();
	struct spawn_request request = { STRV("yes"), .stdio = { -1, -1, -1 } };
	pid_t child = spawn_child(&request, NULL);
	g_autoptr(json_t) processes = NULL;

	assert_true(child > 0);
	g_usleep(300000);
	load_meter_read(meter, &processes);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	for (size_t i = 0; i < json_array_size(processes); i++)
		assert_int_not_equal(json_get_int(json_array_get(processes, i), "pid"), child);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_secret_is_masked_wherever_the_stream_is_cut),
		cmocka_unit_test(the_log_has_both_streams_and_no_secret),
		cmocka_unit_test(a_failure_shows_the_status_the_log_and_its_last_lines),
		cmocka_unit_test(the_environment_is_exact_with_or_without_a_launcher),
		cmocka_unit_test(a_program_that_a_script_cannot_start_is_a_launch_failure),
		cmocka_unit_test(a_full_disk_ends_the_run_and_names_the_log),
		cmocka_unit_test(runs_on_several_threads_keep_apart),
		cmocka_unit_test(our_own_children_are_not_load),
	};
	g_autoptr(TempDir) folder = temp_dir_new(NULL, NULL);

	scratch = folder;
	return cmocka_run_group_tests(tests, NULL, NULL);
}
