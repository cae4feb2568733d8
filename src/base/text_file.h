/* Text files that people edit, and errors that point into them. */
#pragma once

#include "base/fs.h"

#define TEXT_FILE_MAX_BYTES (4 << 20)

/* Reference-counted and immutable. */
typedef struct text_file {
	char *path;
	char *text;    /* UTF-8 with LF line ends, no BOM, and a final newline unless empty */
	size_t length; /* of text */
	char *raw;     /* the bytes as saved, which have the same lines */
} TextFile;

/* A place in a file. Both count from 1, columns in characters. It does not own the file. */
struct location {
	const struct text_file *file;
	int line, column;
};

/*
 * Fails with ERR_INVALID, naming the cause and line, for a file that is unreadable, too large,
 * UTF-16, not UTF-8, or in the middle of a merge conflict.
 */
struct text_file *text_file_load(const char *path, GError **error);
struct text_file *text_file_from_bytes(const char *path, const char *bytes, size_t size,
				       GError **error);
struct text_file *text_file_ref(const struct text_file *file);
void text_file_unref(struct text_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TextFile, text_file_unref)

/* ERR_INVALID as "file:line:column: message", then the line with a caret. Returns false. */
bool fail_at(GError **error, struct location where, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Gives an error that is already set a place, keeping its code and hints. Returns false. */
bool fail_locate(GError **error, struct location where);

/* Where the text begins, which is after any byte-order mark. */
const char *text_start(const char *bytes);

/* A file's text without a byte-order mark, and otherwise as it is: for the files of other tools,
 * which need not be UTF-8. More than `limit` bytes is ERR_INVALID. */
char *text_read(const char *path, size_t limit, GError **error);

/* The same, and makes it ERR_INVALID. */
bool fail_invalid_at(GError **error, struct location where);
