#include "run/guard/guard.h"

#include "base/lock.h"
#include "base/report.h"
#include "base/str.h"
#include "cli/commands/all.h"
#include "cli/commands/build_options.h"
#include "cli/frame/print.h"
#include "run/guard/host_lock.h"

#define DEFAULT_IDLE_S 5
#define DEFAULT_ATTEMPTS 3
#define DEFAULT_BUSY_PERCENT 30

static const struct option_spec mode_options[] = {
	{ "lock", 0, OPTION_TEXT, "FILE",
	  "The lock (default: $PKGTOOL_GUARD_LOCK, else /tmp/pkgtool-guard.lock)" },
	{ "hold", 0, OPTION_FLAG, NULL, "Only take the lock: do not wait for quiet, or watch" },
	{ "status", 0, OPTION_FLAG, NULL, "Say who holds the lock; exit 0 if it is free, else 1" },
	{ "json", 0, OPTION_FLAG, NULL, "Print the status, or how the command ended, as JSON" },
	{ 0 },
};

static const struct option_spec wait_options[] = {
	{ "max-wait", 0, OPTION_DURATION, "SECS",
	  "Exit 75 after waiting this long for the lock and for quiet" },
	{ 0 },
};

static const struct option_spec watch_options[] = {
	{ "idle-secs", 0, OPTION_DURATION, "SECS",
	  "How long the machine must be idle first (default: " G_STRINGIFY(DEFAULT_IDLE_S) ")" },
	{ "max-attempts", 0, OPTION_INT, "N",
	  "Exit 75 after this many void runs (default: " G_STRINGIFY(DEFAULT_ATTEMPTS) ")" },
	{ "busy-cpu", 0, OPTION_INT, "PERCENT",
	  "Busy means that others use more than this much of one core (default: " G_STRINGIFY(
		  DEFAULT_BUSY_PERCENT) ")" },
	{ "busy-command", 0, OPTION_TEXT, "CMD",
	  "Busy also means that this shell command exits 0" },
	{ "log", 0, OPTION_TEXT, "FILE", "Append each attempt and its evidence here" },
	{ 0 },
};

/* The name of the first option of the group that was given, or NULL. */
static const char *first_given(const struct args *args, const struct option_spec *group)
{
	while (group->name && !args_has(args, group->name))
		group++;
	return group->name;
}

static void print_status(const json_t *status)
{
	const char *path = json_get_text(status, "lock");
	const json_t *holder = json_object_get(status, "holder");
	g_autofree char *who = holder_describe(json_is_object(holder) ? holder : NULL);

	if (json_get_bool(status, "held"))
		print_line("held: %s, by %s", path, who);
	else
		print_line("free: %s", path);
	if (json_get_bool(status, "stale"))
		print_line("stale holder, no longer running: %s", who);
	if (json_get_int(status, "waiting"))
		print_line("waiting: %d", (int)json_get_int(status, "waiting"));
}

static int show_status(const struct args *args, GError **error)
{
	if (args->program->len || args_has(args, "hold") || first_given(args, wait_options) ||
	    first_given(args, watch_options) || first_given(args, run_options))
		return usage_error(args, error,
				   "--status runs nothing, and takes only --lock and --json");
	g_autoptr(json_t) status = host_lock_status(args_text(args, "lock"), error);

	if (!status)
		return COMMAND_ERROR;
	if (args_has(args, "json"))
		print_json(status);
	else
		print_status(status);
	return json_get_bool(status, "held") ? EXIT_FAILED : EXIT_DONE;
}

static struct run_result *run_watched(const struct args *args, const struct run_request *command,
				      double max_wait_s, GError **error)
{
	struct guard_request request = {
		.command = *command,
		.idle_s = args_seconds(args, "idle-secs", DEFAULT_IDLE_S),
		.max_attempts = args_int(args, "max-attempts", DEFAULT_ATTEMPTS),
		.max_wait_s = max_wait_s,
		.busy_percent = args_int(args, "busy-cpu", DEFAULT_BUSY_PERCENT),
		.busy_command = args_text(args, "busy-command"),
		.log_path = args_text(args, "log"),
	};

	return guard_run(&request, error);
}

static struct run_result *run_locked(const struct args *args, const struct run_request *command,
				     GError **error)
{
	gint64 start = g_get_monotonic_time();
	g_autofree char *line = str_shell_command(command->argv);
	struct host_lock_request request = {
		.path = args_text(args, "lock"),
		.mode = args_has(args, "hold") ? "hold" : "guard",
		.command = line,
		.max_wait_s = args_seconds(args, "max-wait", LOCK_WAIT_FOREVER),
	};
	g_autoptr(HostLock) lock = host_lock_take(&request, error);
	double left_s = MAX(request.max_wait_s - seconds_since(start), 0);

	if (!lock)
		return NULL;
	if (args_has(args, "hold"))
		return supervise(command, error);
	return run_watched(args, command, args_has(args, "max-wait") ? left_s : LOCK_WAIT_FOREVER,
			   error);
}

static int run(const struct args *args, GError **error)
{
	struct run_request command = { .argv = strings_vector(args->program),
				       .stdout_to_stderr = args_has(args, "json") };

	if (args_has(args, "status"))
		return show_status(args, error);
	if (args_has(args, "hold") && first_given(args, watch_options))
		return usage_error(args, error,
				   "--%s does not go with --hold, which only takes the lock",
				   first_given(args, watch_options));
	if (args_int(args, "max-attempts", DEFAULT_ATTEMPTS) == 0)
		return usage_error(args, error, "--max-attempts must be at least 1");
	if (!args->program->len)
		return usage_error(args, error, "there is no command to run; put it after --");
	if (!run_options_read(args, &command.settings, error))
		return COMMAND_ERROR;
	command.settings.guard_held = true;
	g_autoptr(RunResult) result = run_locked(args, &command, error);

	if (!result)
		return COMMAND_ERROR;
	g_autoptr(json_t) json = run_result_json(result);

	if (args_has(args, "json"))
		print_json(json);
	return run_pass_on(result, command.argv[0], error);
}

const struct command cmd_guard = {
	.name = "guard",
	.operands = "[--hold] -- COMMAND [ARG...] | --status",
	.summary = "Run a command alone on a shared machine",
	.description =
		"Takes a lock that all users of the host share, in order of arrival, waits until "
		"the "
		"machine is idle, and runs COMMAND while watching. If other work intrudes, the run "
		"is "
		"void: it is ended and tried again. The exit status is the command's, or 75 if no "
		"quiet "
		"run could be had. With --hold it only takes the lock. Either way the command gets "
		"$PKGTOOL_GUARD_LOCK_HELD, and guards within it take no lock.",
	.examples = "pkgtool guard --idle-secs 30 --log guard.log -- ./benchmark.sh\n"
		    "pkgtool guard --hold --max-wait 2h -- make check\n"
		    "pkgtool guard --status",
	.options = { mode_options, wait_options, watch_options, run_options },
	.takes_program = true,
	.run = run,
};
