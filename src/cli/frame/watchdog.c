#include "cli/frame/watchdog.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/cancel.h"
#include "base/report.h"
#include "base/str.h"
#include "run/supervisor/procfs.h"

/* Longer than a script's grace. With the time for killing, it stays under five seconds. */
#define PATIENCE_MS 4000
#define KILLING_S 0.4
#define STACK_BYTES (256 << 10)

/* Children that came with the process, such as the `tee` of `2> >(tee log)`. May be NULL. */
static GArray *inherited;
static pthread_t thread;
/* Readable once the thread is no longer needed; -1 if there is no thread. */
static int dismissal = -1;

static bool is_listed(const GArray *processes, pid_t pid)
{
	for (guint i = 0; processes && i < processes->len; i++)
		if (process_at(processes, i)->pid == pid)
			return true;
	return false;
}

/* It has a cgroup to remove, and ends by itself as soon as we are gone. */
static bool is_keeper(const struct process *process)
{
	return process->only_forked && str_equal(process->name, "keeper");
}

/* False if there was none. The children of those that it kills become ours. */
static bool kill_children(void)
{
	g_autoptr(GArray) tree = processes_tree(getpid());
	bool any = false;

	for (guint i = 1; i < tree->len; i++) {
		const struct process *child = process_at(tree, i);

		if (child->parent != getpid() || is_listed(inherited, child->pid))
			continue;
		if (is_keeper(child)) {
			g_autoptr(GArray) kept = processes_tree(child->pid);

			processes_signal(kept, SIGKILL);
			any |= kept->len > 1;
		} else {
			kill(child->pid, SIGKILL);
			waitpid(child->pid, NULL, WNOHANG);
			any = true;
		}
	}
	return any;
}

static void end_children(void)
{
	for (gint64 start = g_get_monotonic_time();
	     kill_children() && seconds_since(start) < KILLING_S;)
		g_usleep(5000);
}

/* Past stdio and the reporter, whose locks a stuck thread may hold, and only if it cannot block. */
static void say_why(void)
{
	static const char text[] = "error: stopped on request, without waiting to clean up\n";

	if (poll(&(struct pollfd){ STDERR_FILENO, POLLOUT }, 1, 0) > 0)
		fs_write_fd(STDERR_FILENO, text, sizeof(text) - 1, "stderr", NULL);
}

static void *watch(void *unused G_GNUC_UNUSED)
{
	struct pollfd events[] = { { dismissal, POLLIN }, { cancel_fd(), POLLIN } };
	sigset_t all;

	/* So that no signal cuts a wait short. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, NULL);
	while (!events[0].revents && !cancel_signal())
		poll(events, 2, -1);
	if (poll(events, 1, PATIENCE_MS) > 0)
		return NULL;
	end_children();
	say_why();
	_exit(128 + cancel_signal());
}

void watchdog_start(void)
{
	pthread_attr_t options;
	siginfo_t any;

	if (waitid(P_ALL, 0, &any, WEXITED | WNOHANG | WNOWAIT) == 0)
		inherited = processes_tree(getpid());
	dismissal = eventfd(0, EFD_CLOEXEC);
	pthread_attr_init(&options);
	pthread_attr_setstacksize(&options, STACK_BYTES);
	/* Under a cap on processes we do without: a third signal still ends us. */
	if (dismissal >= 0 && pthread_create(&thread, &options, watch, NULL) != 0)
		fs_close(&dismissal);
	pthread_attr_destroy(&options);
}

void watchdog_stop(void)
{
	if (dismissal >= 0 && eventfd_write(dismissal, 1) == 0)
		pthread_join(thread, NULL);
	if (cancel_signal())
		end_children();
}
