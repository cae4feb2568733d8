#include "run/supervisor/log_capture.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/redact.h"
#include "base/str.h"
#include "run/supervisor/secrets.h"

#define TAIL_BYTES 8192
#define TAIL_LINES 20
#define LONGEST_URL 8192

struct log_capture *log_capture_open(const char *path, const char *const *secrets, GError **error)
{
	int ends[2];

	if (!fs_make_parent(path, error))
		return NULL;
	int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);

	if (file < 0 || pipe2(ends, O_CLOEXEC) < 0) {
		fail_errno(error, "cannot write %s", path);
		fs_close(&file);
		return NULL;
	}
	fcntl(ends[0], F_SETFL, O_NONBLOCK);
	struct log_capture log = {
		.child_fd = ends[1],
		.fd = ends[0],
		.file = file,
		.path = path,
		.secrets = secrets,
		.unmasked = g_string_new(NULL),
		.unsent = g_string_new(NULL),
		.tail = g_string_new(NULL),
	};

	return g_memdup2(&log, sizeof(log));
}

static size_t length_without_last_word(const GString *text)
{
	size_t length = text->len;

	while (length > 0 && !g_ascii_isspace(text->str[length - 1]))
		length--;
	return text->len - length > LONGEST_URL ? text->len : length;
}

/* Output may hold NULs, so it is redacted one string at a time. */
static GString *without_passwords(const char *bytes, size_t size)
{
	GString *clean = g_string_sized_new(size);

	for (size_t at = 0; at < size;) {
		size_t length = strnlen(bytes + at, size - at);
		g_autofree char *piece = g_strndup(bytes + at, length);
		g_autofree char *redacted = redact_message(piece);

		g_string_append(clean, redacted);
		for (at += length; at < size && !bytes[at]; at++)
			g_string_append_c(clean, '\0');
	}
	return clean;
}

static bool send_on(struct log_capture *log, bool more, GError **error)
{
	secrets_mask_stream(log->secrets, log->unmasked, log->unsent, more);
	size_t ready = more ? length_without_last_word(log->unsent) : log->unsent->len;
	g_autoptr(GString) clean = without_passwords(log->unsent->str, ready);
	size_t kept = MIN(clean->len, TAIL_BYTES);

	g_string_erase(log->unsent, 0, (gssize)ready);
	g_string_append_len(log->tail, clean->str + clean->len - kept, (gssize)kept);
	if (log->tail->len > TAIL_BYTES)
		g_string_erase(log->tail, 0, (gssize)(log->tail->len - TAIL_BYTES));
	return fs_write_fd(log->file, clean->str, clean->len, log->path, error);
}

static ssize_t take_output(struct log_capture *log)
{
	char block[65536];
	ssize_t got = read(log->fd, block, sizeof(block));

	if (got == 0)
		fs_close(&log->fd);
	if (got > 0)
		g_string_append_len(log->unmasked, block, got);
	return got;
}

bool log_capture_pump(struct log_capture *log, GError **error)
{
	return take_output(log) <= 0 || send_on(log, true, error);
}

bool log_capture_finish(struct log_capture *log, GError **error)
{
	int waiting = 0;

	/* Only what is there now: a process outside the tree may have been handed the pipe. */
	ioctl(log->fd, FIONREAD, &waiting);
	for (ssize_t got; waiting > 0 && (got = take_output(log)) > 0;)
		waiting -= (int)got;
	if (!send_on(log, false, error))
		return false;
	int closed = close(log->file);

	log->file = -1;
	return closed == 0 || fail_errno(error, "cannot write %s", log->path);
}

/* Roughly what a terminal would show: no colour codes, and only the last state of a redrawn line.
 */
static char *as_displayed(const GString *raw)
{
	GString *text = g_string_new(NULL);
	size_t line_start = 0;

	for (const char *at = raw->str; at < raw->str + raw->len; at++) {
		if (at[0] == '\033' && at[1] == '[')
			at += 2 + strspn(at + 2, "0123456789;?");
		else if (at[0] == '\r' && at[1] && at[1] != '\n')
			g_string_truncate(text, line_start);
		else if (*at && *at != '\r')
			g_string_append_c(text, *at);
		if (*at == '\n')
			line_start = text->len;
	}
	return g_string_free(text, false);
}

char *log_capture_tail(const struct log_capture *log)
{
	g_autofree char *text = g_strchomp(as_displayed(log->tail));
	const char *start = text + strlen(text);

	for (int lines = 0; start > text && (start[-1] != '\n' || ++lines < TAIL_LINES);)
		start--;
	return *start ? str_printable_lines(start) : NULL;
}

void log_capture_free(struct log_capture *log)
{
	if (!log)
		return;
	fs_close(&log->child_fd);
	fs_close(&log->fd);
	fs_close(&log->file);
	g_string_free(log->unmasked, true);
	g_string_free(log->unsent, true);
	g_string_free(log->tail, true);
	g_free(log);
}
