#include "run/metrics/stage_fifo.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/str.h"
#include "run/metrics/stage_line.h"

/* The most that Linux grants an ordinary user. */
#define FIFO_BYTES (1 << 20)

struct stage_fifo *stage_fifo_new(const char *folder, GError **error)
{
	g_autoptr(StageFifo) fifo = g_new(struct stage_fifo, 1);

	*fifo = (struct stage_fifo){ path_join(folder, "stages"), -1, g_string_new(NULL) };
	if (mkfifo(fifo->path, 0600) == 0)
		fifo->fd = open(fifo->path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (fifo->fd < 0)
		return or_null(fail_errno(error, "cannot create the FIFO %s", fifo->path));
	fcntl(fifo->fd, F_SETPIPE_SZ, FIFO_BYTES);
	return g_steal_pointer(&fifo);
}

static void take_byte(struct stage_fifo *fifo, char byte, GPtrArray *lines)
{
	if (byte == '\n') {
		if (fifo->partial->len)
			strings_add(lines, fifo->partial->str);
		g_string_truncate(fifo->partial, 0);
	} else if (byte && fifo->partial->len < STAGE_LINE_MAX_BYTES) {
		g_string_append_c(fifo->partial, byte);
	}
}

GPtrArray *stage_fifo_take(struct stage_fifo *fifo, bool last)
{
	GPtrArray *lines = strings_new();
	char block[65536];
	ssize_t got;

	for (ssize_t total = 0;
	     total < FIFO_BYTES && (got = read(fifo->fd, block, sizeof(block))) > 0; total += got)
		for (ssize_t i = 0; i < got; i++)
			take_byte(fifo, block[i], lines);
	if (last)
		take_byte(fifo, '\n', lines);
	return lines;
}

void stage_fifo_free(struct stage_fifo *fifo)
{
	if (!fifo)
		return;
	fs_close(&fifo->fd);
	g_string_free(fifo->partial, true);
	g_free(fifo->path);
	g_free(fifo);
}
