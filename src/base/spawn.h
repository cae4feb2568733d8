/* The one place where programs start. */
#pragma once

#include <sys/types.h>

#include "base/fs.h"

struct spawn_request {
	const char *const *argv;
	const char *const *env; /* NULL passes ours on */
	const char *folder;     /* NULL stays here */
	int stdio[3];           /* -1 gives /dev/null */
	bool own_group;         /* lead a new process group */
	const char *cgroup;     /* the member list of a cgroup to join; may be NULL */
};

/* Looks argv[0] up on our PATH. Returns the child's id, or -1 with ERR_LAUNCH. */
pid_t spawn_child(const struct spawn_request *request, GError **error);

/*
 * Starts the file `program`, and returns the child's id or a negated errno. The child is killed if
 * the calling thread ends first. Async-signal-safe.
 */
pid_t spawn_program(const char *program, const struct spawn_request *request);

/*
 * The file that a shell in `folder` (NULL for here) would try to run for `name`, given `search` as
 * its PATH (NULL for the default). NULL if there is none.
 */
char *spawn_find(const char *name, const char *search, const char *folder);

/* A descriptor that becomes readable when the child exits, or -1 on a kernel without pidfds. */
int spawn_exit_fd(pid_t child);
