#include "run/supervisor/supervise.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/cancel.h"
#include "base/fs.h"
#include "base/report.h"
#include "base/str.h"
#include "run/sandbox/sandbox.h"
#include "run/supervisor/launch_failure.h"
#include "run/supervisor/procfs.h"
#include "run/supervisor/run.h"
#include "run/supervisor/secrets.h"

#define STATUS_TIMED_OUT 124
#define STATUS_CANNOT_RUN 126
#define STATUS_NOT_FOUND 127
#define LONGEST_COMMAND_SHOWN 200

static void run_clear(struct run *run)
{
	keeper_finish(&run->keeper);
	memory_watch_clear(&run->memory);
	log_capture_free(run->log);
	launch_clear(&run->launch);
	g_clear_pointer(&run->scratch, temp_dir_free);
	g_clear_pointer(&run->tree, g_array_unref);
	g_clear_error(&run->failure);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_clear)

static GStrv child_environment(const struct run *run)
{
	const struct run_request *request = run->request;
	GStrv env = request->env ? g_strdupv((char **)request->env) : g_get_environ();

	if (request->settings.guard_held || !str_empty(g_getenv(GUARD_HELD_VARIABLE)))
		env = g_environ_setenv(env, GUARD_HELD_VARIABLE, "1", true);
	if (run->observer && run->observer->stage_fifo)
		return g_environ_setenv(env, STAGE_FIFO_VARIABLE, run->observer->stage_fifo, true);
	/* A command that is only passed through, as by `guard`, may mark an outer run's stages. */
	return run->observer || run->log ? g_environ_unsetenv(env, STAGE_FIFO_VARIABLE) : env;
}

static bool make_scratch(struct run *run, GError **error)
{
	const char *wanted = run->request->scratch_parent;
	g_autofree char *parent = g_canonicalize_filename(wanted ? wanted : g_get_tmp_dir(), NULL);

	run->scratch = temp_dir_new(parent, error);
	return run->scratch != NULL;
}

/* The launcher stays outside, so that it can reach a scheduler or another machine. */
static GPtrArray *confining_words(const struct run *run, GError **error)
{
	if (!run->request->view)
		return or_null(fail(error, ERR_FAILED, "%s cannot run in a sandbox",
				    run->request->argv[0]));
	g_autoptr(View) view = view_copy(run->request->view);

	view_add_programs(view, g_environ_getenv(run->launch.env, "PATH"));
	/* A launcher's entry script holds our own environment. */
	view_add(view, run->scratch, VIEW_HIDDEN);
	view_add(view, run->observer ? run->observer->stage_fifo : NULL, VIEW_WRITABLE);
	return sandbox_words(view, run->request->folder, error);
}

static bool prepare(struct run *run, GError **error)
{
	const struct run_request *request = run->request;
	g_autoptr(GPtrArray) launcher = launcher_words(&request->settings, error);

	if (!launcher || ((launcher->len || request->settings.stages) && !make_scratch(run, error)))
		return false;
	if (request->log_path &&
	    !(run->log = log_capture_open(request->log_path, request->secrets, error)))
		return false;
	if (run->observer && !run->observer->begin(run->observer, run->scratch, error))
		return false;
	memory_watch_init(&run->memory, request->settings.memory_limit);
	run->launch.env = child_environment(run);
	run->launch.argv = request->settings.sandbox ? confining_words(run, error) : strings_new();
	if (!run->launch.argv)
		return false;
	for (const char *const *word = request->argv; *word; word++)
		strings_add(run->launch.argv, *word);
	return !launcher->len ||
	       launcher_wrap(&run->launch, launcher, request->folder, run->scratch, error);
}

/* A launcher is ours to find, from our own folder; a program is found as the child would. */
static const char *search_path(const struct run *run)
{
	return run->launch.receipt ? g_getenv("PATH") : g_environ_getenv(run->launch.env, "PATH");
}

static const char *search_folder(const struct run *run)
{
	return run->launch.receipt ? "." : run->request->folder;
}

static struct spawn_request describe_child(const struct run *run, const GPtrArray *argv)
{
	const struct run_request *request = run->request;
	int output = run->log ? run->log->child_fd : STDERR_FILENO;

	return (struct spawn_request){
		.argv = strings_vector(argv),
		.env = (const char *const *)run->launch.env,
		.folder = request->folder,
		.stdio = { run->log ? -1 : STDIN_FILENO,
			   run->log || request->stdout_to_stderr ? output : STDOUT_FILENO, output },
		.own_group = run->log != NULL,
		.cgroup = run->memory.cgroup ? run->memory.cgroup->member_list : NULL,
	};
}

static bool execute(struct run *run, GError **error)
{
	g_autoptr(GPtrArray) argv = strings_new();
	g_autofree char *program =
		spawn_find(run->launch.argv->pdata[0], search_path(run), search_folder(run));

	if (!program) {
		run->ending = (struct keeper_report){ KEEPER_NOT_STARTED, ENOENT };
		return true;
	}
	bool bare = is_bare_script(program);

	if (bare)
		strings_add(argv, "/bin/sh");
	for (guint i = 0; i < run->launch.argv->len; i++)
		strings_add(argv, bare && i == 0 ? program : run->launch.argv->pdata[i]);
	struct keeper_plan plan = {
		.program = bare ? argv->pdata[0] : program,
		.spawn = describe_child(run, argv),
		.scratch = { run->scratch, run->memory.cgroup ? run->memory.cgroup->folder : NULL },
	};

	if (!keeper_start(&run->keeper, &plan, error))
		return false;
	if (run->log)
		fs_close(&run->log->child_fd);
	run_attend(run);
	return !run->failure || fail_with(error, &run->failure);
}

static void set_ending(const struct run *run, struct run_result *result)
{
	int status = run->ending.status;

	/* A child that even SIGKILL did not end has no status of its own. */
	if (run->ending.news != KEEPER_CHILD_ENDED)
		status = SIGKILL;
	result->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	result->status = result->signal ? 128 + result->signal : WEXITSTATUS(status);
	result->outcome = result->signal ? RUN_SIGNALLED : RUN_EXITED;
	if (run->stopping) {
		result->outcome = run->stop_reason;
		result->status = run->stop_reason == RUN_TIMED_OUT
					 ? STATUS_TIMED_OUT
					 : 128 + (cancel_signal() ? cancel_signal() : SIGTERM);
	}
	result->wall_s = run->ending.wall_s;
	result->cpu_s = run->usage.cpu_s;
	result->timeout_s = run->request->settings.timeout_s;
}

static void set_memory(const struct run *run, struct run_result *result)
{
	g_autofree char *largest = secrets_mask(run->request->secrets, run->memory.largest_command);

	memory_watch_conclude(&run->memory, &run->usage, result);
	if (largest && strlen(largest) > LONGEST_COMMAND_SHOWN)
		g_strlcpy(largest + LONGEST_COMMAND_SHOWN - 3, "...", 4);
	result->largest_process = largest ? str_printable(largest) : NULL;
	if (result->status || result->oom != OOM_CONFIRMED)
		return;
	/* A limit holds whether or not a sample caught the excess in time. */
	if (!run->memory.cgroup)
		result->status = 128 + SIGKILL;
	else
		report_warning("%s succeeded, but the kernel killed one of its processes for lack "
			       "of memory",
			       run->request->argv[0]);
}

/* Takes `cause`. */
static void set_not_started(const struct run *run, struct run_result *result, char *cause)
{
	result->outcome = RUN_NOT_STARTED;
	result->launch_failure = secrets_mask(run->request->secrets, cause);
	if (result->status == 0)
		result->status = STATUS_NOT_FOUND;
	g_free(cause);
}

static void set_refusal(const struct run *run, struct run_result *result)
{
	int refusal = run->ending.status;
	g_autofree char *cause = launch_failure_of_refusal(
		run->launch.argv->pdata[0], search_path(run), search_folder(run), refusal);

	result->status = refusal == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
	set_not_started(run, result,
			g_strconcat(run->launch.receipt ? "the launcher " : "", cause, NULL));
}

static struct run_result *conclude(const struct run *run)
{
	struct run_result *result = g_new0(struct run_result, 1);

	result->log_path = g_strdup(run->request->log_path);
	result->log_tail = run->log ? log_capture_tail(run->log) : NULL;
	if (run->ending.news == KEEPER_NOT_STARTED) {
		set_refusal(run, result);
		return result;
	}
	set_ending(run, result);
	set_memory(run, result);
	if (result->status && run->request->folder && fs_is_full(run->request->folder))
		result->full_folder = g_strdup(run->request->folder);
	char *cause =
		result->outcome == RUN_EXITED && result->oom == OOM_NO
			? launch_failure_after_exit(run->request, &run->launch, result, supervise)
			: NULL;

	if (cause)
		set_not_started(run, result, cause);
	return result;
}

struct run_result *supervise_to_the_end(const struct run_request *request, GError **error)
{
	g_auto(Run) run = { .request = request,
			    .observer = request->observer,
			    .ending.news = KEEPER_LOST };

	if (!cancel_check(error) || !prepare(&run, error) || !execute(&run, error) ||
	    (run.log && !log_capture_finish(run.log, error)))
		return NULL;
	/* The keeper's own counts now cover everything that it has reaped. */
	g_autoptr(GArray) remains = processes_tree(run.keeper.pid);

	if (run.observer && !run.observer->end(run.observer, remains, error))
		return NULL;
	return conclude(&run);
}

struct run_result *supervise(const struct run_request *request, GError **error)
{
	g_autoptr(RunResult) result = supervise_to_the_end(request, error);

	return result && cancel_check(error) ? g_steal_pointer(&result) : NULL;
}
