#include "run/guard/holder.h"

#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/str.h"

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

bool holder_write(const char *lock_path, const char *mode, const char *command, GError **error)
{
	g_autofree char *path = holder_path(lock_path);
	g_autofree char *start = str_utc_time(time(NULL));
	g_autofree char *redacted = str_redact(command);
	g_autofree char *shown = g_strndup(redacted, LONGEST_COMMAND);
	g_autoptr(json_t) holder = json_pack(
		"{si si ss ss so so}", "format", HOLDER_FORMAT, "pid", getpid(), "start", start,
		"mode", mode, "command", json_text(shown), "user", json_text(g_get_user_name()));
	g_autofree char *text = json_pretty(holder);
	g_autoptr(GError) refusal = NULL;

	return replace(path, text, &refusal) || overwrite(path, text) || fail_with(error, &refusal);
}

void holder_remove(const char *lock_path)
{
	g_autofree char *path = holder_path(lock_path);

	if (unlink(path) < 0)
		overwrite(path, "");
}

json_t *holder_read(const char *lock_path)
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
