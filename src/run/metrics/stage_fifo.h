/* The FIFO through which a command marks its stages, and the lines that it writes there. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base/fs.h"

#define STAGE_LINE_MAX_BYTES 4096

enum stage_verb {
	STAGE_BLANK,
	STAGE_JUNK,
	STAGE_START,
	STAGE_STOP,
	STAGE_SCORE,
};

struct stage_line {
	enum stage_verb verb;
	char *text; /* printable, and the caller's to free: the name after START, else the line */
	double score;
};

struct stage_line stage_line_parse(const char *line);

/* True for one harmless path component that no file of a metrics folder has. */
bool stage_folder_is_safe(const char *folder);

/* A safe folder name like `name`, and not yet in `taken`: a table that owns its keys. */
const char *stage_folder_claim(GHashTable *taken, const char *name);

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
