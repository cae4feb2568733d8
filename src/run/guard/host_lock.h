/* The guard's lock: one per host, shared between users, and granted in order of arrival. */
#pragma once

#include "base/json.h"

/* One line for people. `holder` may be NULL. */
char *holder_describe(const json_t *holder);

struct host_lock_request {
	const char *path;    /* NULL: $PKGTOOL_GUARD_LOCK, else the host's default */
	const char *mode;    /* "hold" or "guard", shown to those who wait */
	const char *command; /* likewise */
	double max_wait_s;   /* or LOCK_WAIT_FOREVER; past it, ERR_BUSY */
};

typedef struct host_lock HostLock;

/*
 * Under another holder ($PKGTOOL_GUARD_LOCK_HELD) this succeeds at once and takes nothing.
 * Set `guard_held` in the run_settings of whatever runs under the lock.
 */
struct host_lock *host_lock_take(const struct host_lock_request *request, GError **error);
void host_lock_release(struct host_lock *lock);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HostLock, host_lock_release)

/* {lock, held, waiting, stale, holder}, without creating or changing anything. */
json_t *host_lock_status(const char *wanted, GError **error);
