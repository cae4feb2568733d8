#include "base/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/fs.h"

#define BUSY_FILE_RETRIES 50

/* Our handlers must not run in the child, and it must not inherit what we ignore. */
static void reset_signals(void)
{
	static const int changed[] = { SIGINT, SIGTERM, SIGPIPE, SIGXFSZ };
	sigset_t none;

	for (size_t i = 0; i < G_N_ELEMENTS(changed); i++)
		sigaction(changed[i], &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

static bool connect_streams(const int stdio[3])
{
	for (int fd = 0; fd < 3; fd++) {
		int source = stdio[fd] < 0 ? open("/dev/null", O_RDWR | O_CLOEXEC) : stdio[fd];

		if (source < 0 || dup2(source, fd) < 0)
			return false;
	}
	return true;
}

static bool join_cgroup(const char *member_list)
{
	int fd = open(member_list, O_WRONLY | O_CLOEXEC);

	return fd >= 0 && write(fd, "0", 1) == 1;
}

/* Runs in the child, and returns only with the errno of a failure. */
static int become(const char *program, const struct spawn_request *request)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (!connect_streams(request->stdio) || (request->own_group && setpgid(0, 0) < 0) ||
	    (request->cgroup && !join_cgroup(request->cgroup)) ||
	    (request->folder && chdir(request->folder) < 0))
		return errno;
	reset_signals();
	/* A file just written is busy while another thread's child still shares its descriptor. */
	for (int retries = 0;; retries++) {
		execve(program, (char **)request->argv,
		       request->env ? (char **)request->env : environ);
		if (errno != ETXTBSY || retries == BUSY_FILE_RETRIES)
			return errno;
		usleep(10000);
	}
}

/* The child borrows our memory until it has started the program, so `cause` is shared. */
G_GNUC_NO_INLINE static pid_t start(const char *program, const struct spawn_request *request,
				    volatile int *cause)
{
	pid_t child = vfork();

	if (child == 0) {
		*cause = become(program, request);
		_exit(127);
	}
	if (child < 0)
		*cause = errno;
	return child;
}

pid_t spawn_program(const char *program, const struct spawn_request *request)
{
	volatile int cause = 0;
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	pid_t child = start(program, request, &cause);

	if (cause && child > 0)
		waitpid(child, NULL, 0);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return cause ? -cause : child;
}

static char *seen_from(const char *folder, const char *path)
{
	if (!folder || g_path_is_absolute(path))
		return g_strdup(path);
	g_autofree char *absolute = path_resolve(folder);

	return path_join(absolute, path);
}

char *spawn_find(const char *name, const char *search, const char *folder)
{
	if (strchr(name, '/'))
		return seen_from(folder, name);
	g_auto(GStrv) places =
		g_strsplit(search ? search : "/usr/local/bin:/usr/bin:/bin", ":", -1);
	g_autofree char *unusable = NULL;

	for (char **place = places; *place; place++) {
		g_autofree char *relative = path_join(**place ? *place : ".", name);
		g_autofree char *path = seen_from(folder, relative);

		if (!fs_is_file(path))
			continue;
		if (access(path, X_OK) == 0)
			return g_steal_pointer(&path);
		if (!unusable)
			unusable = g_steal_pointer(&path);
	}
	return g_steal_pointer(&unusable);
}

pid_t spawn_child(const struct spawn_request *request, GError **error)
{
	g_autofree char *program = spawn_find(request->argv[0], g_getenv("PATH"), request->folder);
	pid_t child = program ? spawn_program(program, request) : -ENOENT;

	if (child > 0)
		return child;
	fail(error, ERR_LAUNCH, "cannot start %s: %s", request->argv[0], g_strerror(-child));
	return -1;
}

int spawn_exit_fd(pid_t child)
{
	/* The number is the same on every architecture, and older C libraries do not name it. */
	return (int)syscall(434, child, 0);
}
