/* The FIFO through which a command marks its stages. */
#pragma once

#include "base/fs.h"

typedef struct stage_fifo {
	char *path;
	int fd;
	GString *partial; /* a line whose end has not come */
} StageFifo;

/* We hold both ends open, so a writer neither waits for a reader nor finds it gone. */
struct stage_fifo *stage_fifo_new(const char *folder, GError **error);

/*
 * The lines that are waiting, as a string list, each cut to STAGE_LINE_MAX_BYTES. If this is the
 * `last` call, a line without an end is included.
 */
GPtrArray *stage_fifo_take(struct stage_fifo *fifo, bool last);
void stage_fifo_free(struct stage_fifo *fifo);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StageFifo, stage_fifo_free)
