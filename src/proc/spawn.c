#include "proc/spawn.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <unistd.h>

static void describe_files(posix_spawn_file_actions_t *actions, const struct spawn_request *request)
{
	posix_spawn_file_actions_init(actions);
	for (int fd = 0; fd < 3; fd++) {
		if (request->stdio[fd] < 0)
			posix_spawn_file_actions_addopen(actions, fd, "/dev/null", O_RDWR, 0);
		else
			posix_spawn_file_actions_adddup2(actions, request->stdio[fd], fd);
	}
	if (request->folder)
		posix_spawn_file_actions_addchdir_np(actions, request->folder);
}

pid_t spawn_child(const struct spawn_request *request, GError **error)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t defaults;
	pid_t child;

	describe_files(&actions, request);
	sigemptyset(&defaults);
	sigaddset(&defaults, SIGPIPE);
	sigaddset(&defaults, SIGXFSZ);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigdefault(&attributes, &defaults);
	posix_spawnattr_setflags(&attributes,
				 POSIX_SPAWN_SETSIGDEF |
					 (request->own_group ? POSIX_SPAWN_SETPGROUP : 0));
	int cause = posix_spawnp(&child, request->argv[0], &actions, &attributes,
				 (char **)request->argv,
				 request->env ? (char **)request->env : environ);

	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	if (!cause)
		return child;
	fail(error, ERR_LAUNCH, "cannot start %s: %s", request->argv[0], g_strerror(cause));
	return -1;
}

int spawn_exit_fd(pid_t child)
{
	/* The number is the same on every architecture, and older C libraries do not name it. */
	return (int)syscall(434, child, 0);
}
