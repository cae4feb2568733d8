/* The keeper is forked from a process with threads: all that it calls is async-signal-safe. */
#include "run/supervisor/keeper.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/report.h"

/* A process of another user, or one stuck in the kernel, is given up on after this. */
#define KILL_PATIENCE_S 30

typedef void (*entry_visitor)(int folder, const char *name, int argument);

/* readdir() allocates, so this reads the entries itself. Hidden ones are skipped. */
static void visit_entries(int parent, const char *path, entry_visitor visit, int argument)
{
	AUTO_CLOSE int folder = openat(parent, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
	_Alignas(struct dirent64) char block[4096];

	for (long size; (size = syscall(SYS_getdents64, folder, block, sizeof(block))) > 0;) {
		for (long at = 0; at < size;) {
			const struct dirent64 *entry = (struct dirent64 *)(block + at);

			if (entry->d_name[0] != '.')
				visit(folder, entry->d_name, argument);
			at += entry->d_reclen;
		}
	}
}

static int leading_number(const char *text)
{
	int number = 0;

	for (; g_ascii_isdigit(*text); text++)
		number = number * 10 + (*text - '0');
	return number;
}

static void close_unless(int folder, const char *name, int kept)
{
	int fd = leading_number(name);

	if (fd != folder && fd != kept)
		close(fd);
}

static void kill_if_child_of(int proc, const char *name, int parent)
{
	if (!g_ascii_isdigit(*name))
		return;
	AUTO_CLOSE int folder = openat(proc, name, O_RDONLY | O_DIRECTORY);
	AUTO_CLOSE int file = openat(folder, "stat", O_RDONLY);
	char text[128] = "";
	const char *name_end = read(file, text, sizeof(text) - 1) > 0 ? strrchr(text, ')') : NULL;

	if (name_end && leading_number(name_end + strlen(") S ")) == parent)
		kill(leading_number(name), SIGKILL);
}

/* Also serves cgroups, which go with their files but not with their sub-folders. */
static void remove_entry(int parent, const char *name, int depth_left)
{
	if (unlinkat(parent, name, AT_REMOVEDIR) == 0 || errno == ENOENT)
		return;
	if (errno == ENOTDIR) {
		unlinkat(parent, name, 0);
	} else if (depth_left > 0) {
		visit_entries(parent, name, remove_entry, depth_left - 1);
		unlinkat(parent, name, AT_REMOVEDIR);
	}
}

static void remove_scratch(const char *const scratch[2])
{
	for (int i = 0; i < 2; i++)
		if (scratch[i])
			remove_entry(AT_FDCWD, scratch[i], 8);
}

static void send_report(int line, struct keeper_report report)
{
	send(line, &report, sizeof(report), MSG_NOSIGNAL);
}

static double seconds_of(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static struct keeper_report usage_report(void)
{
	struct rusage tree, own;

	getrusage(RUSAGE_CHILDREN, &tree);
	getrusage(RUSAGE_SELF, &own);
	return (struct keeper_report){
		.news = KEEPER_TREE_ENDED,
		.cpu_s = seconds_of(tree.ru_utime) + seconds_of(tree.ru_stime),
		.largest_bytes = (uint64_t)tree.ru_maxrss * 1024,
		.inherited_bytes = (uint64_t)own.ru_maxrss * 1024,
	};
}

/* Collects those that have ended, and says whether any process is left. */
static bool reap(int line, pid_t child, gint64 started)
{
	int status;
	pid_t ended;

	while ((ended = waitpid(-1, &status, WNOHANG | __WALL)) > 0)
		if (ended == child)
			send_report(line, (struct keeper_report){ KEEPER_CHILD_ENDED, status,
								  seconds_since(started) });
	return ended == 0;
}

/* Anything on the line, its end included, is the order to kill. */
static void tend_tree(int line, pid_t child, gint64 started)
{
	sigset_t endings;
	struct signalfd_siginfo ending;
	gint64 ordered = 0;

	sigemptyset(&endings);
	sigaddset(&endings, SIGCHLD);
	struct pollfd events[] = { { signalfd(-1, &endings, SFD_NONBLOCK), POLLIN },
				   { line, POLLIN } };

	while (reap(line, child, started) &&
	       (!ordered || seconds_since(ordered) < KILL_PATIENCE_S)) {
		/* Each round's orphans become our children for the next. */
		if (ordered)
			visit_entries(AT_FDCWD, "/proc", kill_if_child_of, getpid());
		poll(events, ordered ? 1 : 2, ordered || events[0].fd < 0 ? 20 : -1);
		if (!ordered && events[1].revents)
			ordered = g_get_monotonic_time();
		while (read(events[0].fd, &ending, sizeof(ending)) > 0)
			continue;
	}
}

G_GNUC_NORETURN static void keep(const struct keeper_plan *plan, int line)
{
	char order;

	prctl(PR_SET_NAME, "keeper");
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
	if (plan->spawn.own_group)
		setsid();
	gint64 started = g_get_monotonic_time();
	pid_t child = spawn_program(plan->program, &plan->spawn);

	/* Out of reach of a signal to our caller's group, and holding none of its locks or pipes.
	 */
	setpgid(0, 0);
	visit_entries(AT_FDCWD, "/proc/self/fd", close_unless, line);
	if (child < 0) {
		send_report(line, (struct keeper_report){ KEEPER_NOT_STARTED, -child });
	} else {
		tend_tree(line, child, started);
		send_report(line, usage_report());
	}
	/* The supervisor reads the scratch folders before it hangs up. */
	while (read(line, &order, 1) > 0)
		continue;
	remove_scratch(plan->scratch);
	_exit(0);
}

bool keeper_start(struct keeper *keeper, const struct keeper_plan *plan, GError **error)
{
	sigset_t all, before;
	int line[2];

	if (!fs_is_dir("/proc/self/fd"))
		return fail(error, ERR_FAILED, "cannot supervise a process: /proc is not mounted");
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, line) < 0)
		return fail_errno(error, "cannot start a process");
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	pid_t pid = fork();

	if (pid == 0)
		keep(plan, line[1]);
	if (pid < 0) {
		fail_errno(error, "cannot start a process");
		close(line[0]);
	} else {
		*keeper = (struct keeper){ pid, line[0], { plan->scratch[0], plan->scratch[1] } };
	}
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	close(line[1]);
	return pid > 0;
}

struct keeper_report keeper_read(const struct keeper *keeper)
{
	struct keeper_report report;

	if (TEMP_FAILURE_RETRY(read(keeper->fd, &report, sizeof(report))) != sizeof(report))
		return (struct keeper_report){ KEEPER_LOST };
	return report;
}

void keeper_kill_tree(const struct keeper *keeper)
{
	send(keeper->fd, "k", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

void keeper_finish(struct keeper *keeper)
{
	int status = 0;

	if (!keeper->pid)
		return;
	shutdown(keeper->fd, SHUT_WR);
	TEMP_FAILURE_RETRY(waitpid(keeper->pid, &status, 0));
	if (WIFSIGNALED(status))
		remove_scratch(keeper->scratch);
	fs_close(&keeper->fd);
	keeper->pid = 0;
}
