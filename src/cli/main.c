#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>

#include "base/about.h"
#include "base/cancel.h"
#include "base/report.h"
#include "base/settings.h"
#include "base/str.h"
#include "cli/commands/all.h"
#include "cli/frame/help.h"
#include "cli/frame/terminal.h"
#include "cli/frame/watchdog.h"

/* In the order of the help. */
static const struct command *const commands[] = {
	&cmd_init,    &cmd_pin,          &cmd_build,    &cmd_test,    &cmd_debug,
	&cmd_rebuild, &cmd_plan,         &cmd_nightly,  &cmd_cache,   &cmd_publish,
	&cmd_promote, &cmd_withdraw,     &cmd_prune,    &cmd_list,    &cmd_index,
	&cmd_verify,  &cmd_which_commit, &cmd_contains, &cmd_diff,    &cmd_bisect,
	&cmd_doctor,  &cmd_inspect,      &cmd_guard,    &cmd_measure, &cmd_metrics,
	&cmd_manual,  &cmd_completions,  NULL,
};

static const struct command *find_command(const char *name, GError **error)
{
	g_autoptr(GPtrArray) names = strings_new();

	for (const struct command *const *command = commands; *command; command++) {
		if (str_equal((*command)->name, name))
			return *command;
		strings_add(names, (*command)->name);
	}
	const char *near = str_nearest(name, strings_vector(names));

	if (near)
		fail(error, ERR_INVALID, "unknown command '%s'; did you mean '%s'?", name, near);
	else
		fail(error, ERR_INVALID, "unknown command '%s'", name);
	return or_null(fail_hint(error, "`pkgtool --help` lists the commands"));
}

static int run_command(const char *name, const char *const *words, GError **error)
{
	const struct command *command = find_command(name, error);
	g_autoptr(Args) args = command ? args_parse(command, words, error) : NULL;

	if (!args)
		return COMMAND_ERROR;
	args->all_commands = commands;
	if (args_has(args, "help")) {
		help_print_command(command);
		return EXIT_DONE;
	}
	settings_set_offline(args_has(args, "offline"));
	terminal_start(args_has(args, "quiet"));
	int code = command->run(args, error);

	terminal_stop();
	return code;
}

static int dispatch(const char *const *words, GError **error)
{
	if (str_equal(words[0], "--version") || str_equal(words[0], "-V")) {
		puts(PKGTOOL_NAME " " PKGTOOL_VERSION);
		return EXIT_DONE;
	}
	if (str_equal(words[0], "help") && words[1])
		return run_command(words[1], STRV("--help"), error);
	if (words[0] && !g_strv_contains(STRV("help", "--help", "-h"), words[0]))
		return run_command(words[0], words + 1, error);
	help_print_overview(commands);
	return words[0] ? EXIT_DONE : EXIT_INVALID;
}

/* A closed stream is filled with a descriptor that refuses writes, so no file takes its number. */
static void reserve_standard_streams(void)
{
	for (int fd = 0; fd < 3; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", O_RDONLY);
}

static void prepare_process(void)
{
	reserve_standard_streams();
	/* File names are UTF-8 whatever the locale, which libarchive takes from LC_CTYPE. */
	setlocale(LC_CTYPE, "C.UTF-8");
	/* GLib 2.74 can refuse a good number while several threads are parsing their first. */
	(void)g_ascii_strtoull("0", NULL, 10);
	/* Let a failed write return, so that it is reported and cleaned up after. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	cancel_install();
	watchdog_start();
}

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;

	prepare_process();
	int code = dispatch((const char *const *)argv + (argc > 0), &error);

	if (code == COMMAND_ERROR)
		code = error_exit_code(error);
	errno = 0;
	if ((fflush(stdout) != 0 || ferror(stdout)) && !error) {
		fail(&error, ERR_FAILED, "cannot write to stdout: %s",
		     g_strerror(errno ? errno : EIO));
		code = code ? code : EXIT_FAILED;
	}
	if (error) {
		terminal_start(true);
		report_error("%s", error->message);
	}
	watchdog_stop();
	return cancel_signal() ? 128 + cancel_signal() : code;
}
