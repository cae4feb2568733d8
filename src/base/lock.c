#include "base/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

#include "base/cancel.h"
#include "base/fs.h"
#include "base/report.h"

struct lock {
	int fd;
};

bool lock_is_still_named(int fd, const char *path)
{
	struct stat held, named;

	return fstat(fd, &held) == 0 && stat(path, &named) == 0 && held.st_ino == named.st_ino;
}

/* Leaves *fd at -1 if someone else holds the lock. */
static bool try_lock(const char *path, enum lock_mode mode, int *fd, GError **error)
{
	if (!fs_make_parent(path, error))
		return false;
	*fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
	/* Another user's file, or a folder in its place, can be locked through a read-only one. */
	if (*fd < 0 && (errno == EACCES || errno == EISDIR) &&
	    (*fd = open(path, O_RDONLY | O_CLOEXEC)) < 0)
		errno = EACCES;
	if (*fd < 0)
		return fail_errno(error, "cannot open the lock %s", path);
	bool locked = flock(*fd, (mode == LOCK_SHARED ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0;
	bool ok = locked || errno == EWOULDBLOCK || fail_errno(error, "cannot lock %s", path);

	if (!locked || !lock_is_still_named(*fd, path))
		fs_close(fd);
	return ok;
}

struct lock *lock_take(const char *path, enum lock_mode mode, double max_wait_s, GError **error)
{
	gint64 start = g_get_monotonic_time();
	bool reported = false;
	int fd = -1;

	while (try_lock(path, mode, &fd, error)) {
		double waited = seconds_since(start);

		if (fd >= 0)
			return g_memdup2(&(struct lock){ fd }, sizeof(struct lock));
		if (max_wait_s >= 0 && waited >= max_wait_s)
			return or_null(
				fail(error, ERR_BUSY, "gave up waiting for the lock %s", path));
		if (waited > 1 && !reported) {
			report_info("waiting for the lock %s", path);
			reported = true;
		}
		if (!cancel_sleep(CLAMP(waited / 10, 0.002, 0.1), error))
			break;
	}
	return NULL;
}

void lock_release(struct lock *lock)
{
	if (!lock)
		return;
	/* A child between fork and exec shares the descriptor, so closing it is not enough. */
	flock(lock->fd, LOCK_UN);
	fs_close(&lock->fd);
	g_free(lock);
}
