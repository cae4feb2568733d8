/* A child's output, on its way through a pipe into a log. */
#pragma once

#include "base/fs.h"

typedef struct log_capture {
	int child_fd; /* for the child to write to; close it once the child has it */
	int fd;       /* readable when there is output; -1 once nobody can write more */
	int file;
	const char *path;
	const char *const *secrets;
	GString *unmasked; /* held back, as it may be the start of a secret */
	GString *unsent;   /* held back, as it may be the start of a URL with a password */
	GString *tail;
} LogCapture;

/* Borrows both arguments. */
struct log_capture *log_capture_open(const char *path, const char *const *secrets, GError **error);

/* Copies some of what is waiting, without blocking. */
bool log_capture_pump(struct log_capture *log, GError **error);

/* Copies the rest and closes the log. */
bool log_capture_finish(struct log_capture *log, GError **error);

/* The last lines without colour codes, or NULL if there was no output. */
char *log_capture_tail(const struct log_capture *log);
void log_capture_free(struct log_capture *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LogCapture, log_capture_free)
