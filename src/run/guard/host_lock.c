/*
 * The lock is an flock(2) on the file. The queue is a set of read locks on single bytes of it: each
 * waiter locks a byte past all the others, and its turn has come when no byte before is locked.
 * The kernel drops both kinds when their owner dies, and neither needs write access to the file.
 */
#include "run/guard/host_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "base/cancel.h"
#include "base/fs.h"
#include "base/lock.h"
#include "base/redact.h"
#include "base/report.h"
#include "base/str.h"
#include "run/supervisor/supervise.h"

#define HOLDER_FORMAT 1
#define HOLDER_MAX_BYTES (64 << 10)
#define LONGEST_COMMAND 2000

static char *holder_path(const char *lock_path)
{
	return g_strconcat(lock_path, ".holder", NULL);
}

/* The folder is shared with other users, so the name may lead anywhere. */
static int open_plain_file(const char *path, int flags)
{
	int fd = open(path, flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	struct stat info;

	if (fd >= 0 && (fstat(fd, &info) < 0 || !S_ISREG(info.st_mode) || info.st_nlink != 1))
		fs_close(&fd);
	return fd;
}

/* In a sticky folder such as /tmp, another user's stale record can be rewritten but not replaced.
 */
static bool overwrite(const char *path, const char *text)
{
	AUTO_CLOSE int fd = open_plain_file(path, O_WRONLY);

	return fd >= 0 && ftruncate(fd, 0) == 0 && fs_write_fd(fd, text, strlen(text), path, NULL);
}

static bool replace(const char *path, const char *text, GError **error)
{
	g_autoptr(AtomicFile) file = atomic_file_open(path, error);

	if (!file)
		return false;
	fchmod(file->fd, 0666);
	return atomic_file_write(file, text, strlen(text), error) &&
	       atomic_file_commit(file, 0, error);
}

/* LOCK.holder is {format, pid, start, mode, command, user}. It informs; only the lock excludes.
 * Names this process as the holder. */
static bool holder_write(const char *lock_path, const char *mode, const char *command,
			 GError **error)
{
	g_autofree char *path = holder_path(lock_path);
	g_autofree char *start = str_utc_time(time(NULL));
	g_autofree char *redacted = redact_message(command);
	g_autofree char *shown = g_strndup(redacted, LONGEST_COMMAND);
	g_autoptr(json_t) holder = json_pack(
		"{si si ss ss so so}", "format", HOLDER_FORMAT, "pid", getpid(), "start", start,
		"mode", mode, "command", json_text(shown), "user", json_text(g_get_user_name()));
	g_autofree char *text = json_pretty(holder);
	g_autoptr(GError) refusal = NULL;

	return replace(path, text, &refusal) || overwrite(path, text) || fail_with(error, &refusal);
}

static void holder_remove(const char *lock_path)
{
	g_autofree char *path = holder_path(lock_path);

	if (unlink(path) < 0)
		overwrite(path, "");
}

/* NULL if there is no record, or none that can be read. */
static json_t *holder_read(const char *lock_path)
{
	g_autofree char *path = holder_path(lock_path);
	g_autofree char *text = g_malloc(HOLDER_MAX_BYTES);
	AUTO_CLOSE int fd = open_plain_file(path, O_RDONLY);
	ssize_t size = read(fd, text, HOLDER_MAX_BYTES);
	g_autoptr(json_t) holder = size > 0 ? json_parse(text, (size_t)size, path, NULL) : NULL;

	return json_get_int(holder, "pid") > 0 ? g_steal_pointer(&holder) : NULL;
}

static const char *field(const json_t *holder, const char *key)
{
	const char *text = json_get_text(holder, key);

	return text ? text : "unknown";
}

char *holder_describe(const json_t *holder)
{
	if (!holder)
		return g_strdup("a process that left no record");
	g_autofree char *text = g_strdup_printf("pid %lld (user %s, mode %s, started %s): %s",
						(long long)json_get_int(holder, "pid"),
						field(holder, "user"), field(holder, "mode"),
						field(holder, "start"), field(holder, "command"));

	return str_printable(text);
}

/* Not under $TMPDIR, which differs between users. */
#define DEFAULT_LOCK "/tmp/pkgtool-guard.lock"
#define POLL_S 0.05
/* A waiter that leaves the lock free for this long is suspended, and is passed. */
#define TURN_S 3.0

struct host_lock {
	char *path;
	int fd; /* -1 under another holder */
	bool held;
};

struct waiter {
	off_t place;
	gint64 last_seen_held;
	json_int_t announced_pid;
};

static char *choose_path(const char *given)
{
	const char *path = str_empty(given) ? g_getenv("PKGTOOL_GUARD_LOCK") : given;

	/* Anybody may have put a link at the default name, so that one is not resolved. */
	return str_empty(path) ? g_strdup(DEFAULT_LOCK) : path_resolve(path);
}

static int open_existing(const char *path)
{
	return open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

static bool open_lock(struct host_lock *lock, GError **error)
{
	fs_close(&lock->fd);
	if (!fs_make_parent(lock->path, error))
		return false;
	lock->fd = open(lock->path, O_RDONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (lock->fd >= 0)
		fchmod(lock->fd, 0666);
	else if (errno == EEXIST)
		lock->fd = open_existing(lock->path);
	if (lock->fd >= 0)
		return true;
	fail_errno(error, "cannot open the lock %s", lock->path);
	return fail_hint(error, "every user must be able to read it; --lock names another");
}

/* Some waiter's place from `first` up to `end`, where 0 means no end. -1 if there is none. */
static off_t find_waiter(int fd, off_t first, off_t end)
{
	struct flock range = { .l_type = F_WRLCK,
			       .l_start = first,
			       .l_len = end ? end - first : 0 };

	if ((end && first >= end) || fcntl(fd, F_OFD_GETLK, &range) < 0 ||
	    range.l_type == F_UNLCK || range.l_len != 1)
		return -1;
	return range.l_start;
}

static unsigned count_waiters(int fd, off_t first, off_t end)
{
	off_t place = find_waiter(fd, first, end);

	return place < 0 ? 0
			 : 1 + count_waiters(fd, first, place) + count_waiters(fd, place + 1, end);
}

static void mark_place(int fd, off_t place, short type)
{
	fcntl(fd, F_OFD_SETLK, &(struct flock){ .l_type = type, .l_start = place, .l_len = 1 });
}

static struct waiter join_queue(int fd)
{
	gint64 now = g_get_monotonic_time();
	off_t place = now;

	/* The clock orders simultaneous arrivals, but a container may have a clock of its own. */
	for (off_t later; (later = find_waiter(fd, place, 0)) >= 0;)
		place = later + 1;
	mark_place(fd, place, F_RDLCK);
	return (struct waiter){ place, now, -1 };
}

static bool is_held(int fd)
{
	if (flock(fd, LOCK_SH | LOCK_NB) < 0)
		return errno == EWOULDBLOCK;
	flock(fd, LOCK_UN);
	return false;
}

static bool take_turn(struct host_lock *lock, struct waiter *waiter, unsigned ahead, GError **error)
{
	if (is_held(lock->fd)) {
		waiter->last_seen_held = g_get_monotonic_time();
		return true;
	}
	if (ahead && seconds_since(waiter->last_seen_held) < TURN_S * ahead)
		return true;
	/* Somebody who only looks holds a shared lock for an instant. */
	for (int tries = 0; !lock->held && tries < 20; tries++) {
		lock->held = flock(lock->fd, LOCK_EX | LOCK_NB) == 0;
		if (!lock->held && errno != EWOULDBLOCK)
			return fail_errno(error, "cannot lock %s", lock->path);
		if (!lock->held)
			g_usleep(1000);
	}
	return true;
}

static void announce(const struct host_lock *lock, struct waiter *waiter, unsigned ahead)
{
	g_autoptr(json_t) holder = holder_read(lock->path);
	json_int_t pid = json_get_int(holder, "pid");

	/* Between two holders there is briefly no record. */
	if (pid == waiter->announced_pid || (!pid && waiter->announced_pid >= 0))
		return;
	g_autofree char *who = holder_describe(holder);
	g_autofree char *queue = ahead ? g_strdup_printf(" behind %u more", ahead) : g_strdup("");

	waiter->announced_pid = pid;
	report_info("waiting%s for the lock %s, held by %s", queue, lock->path, who);
}

static bool give_up(const struct host_lock *lock, GError **error)
{
	g_autoptr(json_t) holder = holder_read(lock->path);
	g_autofree char *who = holder_describe(holder);

	return fail(error, ERR_BUSY, "gave up waiting for the lock %s, held by %s", lock->path,
		    who);
}

static bool wait_in_queue(struct host_lock *lock, gint64 start, double max_wait_s, GError **error)
{
	struct waiter waiter = join_queue(lock->fd);

	for (;;) {
		unsigned ahead = count_waiters(lock->fd, 1, waiter.place);

		if (!take_turn(lock, &waiter, ahead, error))
			return false;
		if (lock->held) {
			mark_place(lock->fd, waiter.place, F_UNLCK);
			return true;
		}
		if (max_wait_s >= 0 && seconds_since(start) >= max_wait_s)
			return give_up(lock, error);
		announce(lock, &waiter, ahead);
		if (!cancel_sleep(POLL_S, error))
			return false;
	}
}

static void sign_in(const struct host_lock *lock, const struct host_lock_request *request)
{
	g_autoptr(json_t) stale = holder_read(lock->path);
	g_autofree char *who = holder_describe(stale);
	g_autoptr(GError) error = NULL;

	if (stale)
		report_info("taking over %s from a stale holder, %s", lock->path, who);
	if (!holder_write(lock->path, request->mode, request->command, &error))
		report_warning("others cannot see who holds the lock: %s", error->message);
}

struct host_lock *host_lock_take(const struct host_lock_request *request, GError **error)
{
	g_autoptr(HostLock) lock = g_new(struct host_lock, 1);
	gint64 start = g_get_monotonic_time();

	*lock = (struct host_lock){ choose_path(request->path), -1 };
	if (!str_empty(g_getenv(GUARD_HELD_VARIABLE)))
		return g_steal_pointer(&lock);
	/* A cleaner of /tmp may remove the file while we wait. */
	do {
		lock->held = false;
		if (!open_lock(lock, error) ||
		    !wait_in_queue(lock, start, request->max_wait_s, error))
			return NULL;
	} while (!lock_is_still_named(lock->fd, lock->path));
	sign_in(lock, request);
	return g_steal_pointer(&lock);
}

void host_lock_release(struct host_lock *lock)
{
	if (!lock)
		return;
	if (lock->held) {
		holder_remove(lock->path);
		flock(lock->fd, LOCK_UN);
	}
	fs_close(&lock->fd);
	g_free(lock->path);
	g_free(lock);
}

json_t *host_lock_status(const char *wanted, GError **error)
{
	g_autofree char *path = choose_path(wanted);
	AUTO_CLOSE int fd = open_existing(path);

	if (fd < 0 && errno != ENOENT) {
		fail_errno(error, "cannot open the lock %s", path);
		return or_null(fail_as(error, ERR_NO_ANSWER));
	}
	/* While we share the lock, no holder can come and write its record. */
	bool held = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) < 0;
	json_t *holder = holder_read(path);

	/* A new holder writes its record just after it gets the lock. */
	for (int tries = 0; held && !holder && tries < 4; tries++) {
		g_usleep((gulong)(POLL_S * G_USEC_PER_SEC));
		held = flock(fd, LOCK_SH | LOCK_NB) < 0;
		holder = holder_read(path);
	}
	return json_pack("{so sb sb si so?}", "lock", json_text(path), "held", held, "stale",
			 holder && !held, "waiting", count_waiters(fd, 1, 0), "holder", holder);
}
