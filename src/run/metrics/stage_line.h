/* The lines that a command writes to $PKGTOOL_STAGE_FIFO, and folder names for its stages. */
#pragma once

#include <glib.h>
#include <stdbool.h>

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
