/* The one place where child processes start. */
#pragma once

#include <sys/types.h>

#include "util/error.h"

struct spawn_request {
	const char *const *argv; /* argv[0] is looked up on our PATH */
	const char *const *env;  /* NULL passes ours on */
	const char *folder;      /* NULL stays here */
	int stdio[3];            /* -1 gives /dev/null */
	bool own_group;          /* lead a new process group */
};

/* Returns the child's id, or -1 with ERR_LAUNCH. */
pid_t spawn_child(const struct spawn_request *request, GError **error);

/* A descriptor that becomes readable when the child exits, or -1 on a kernel without pidfds. */
int spawn_exit_fd(pid_t child);
