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
	GArray *lines; /* the offset of each line in text, and then `length`, as guint32 */

	/* Only in a text that was made from others: where its pieces are from, and those files. */
	GArray *pieces;
	GPtrArray *sources;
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

/* The place of a byte of the file's text. */
struct location location_of(const struct text_file *file, const char *at);

/*
 * Where a place in a text that was made from others was written; any other place as it is. The
 * result is valid as long as the given file. The errors below do this themselves.
 */
struct location location_as_written(struct location where);

/* Makes a text from pieces of files and remembers where each is from. */
typedef struct text_builder {
	GString *text;
	GArray *pieces;
	GPtrArray *sources;
} TextBuilder;

struct text_builder text_builder_new(void);
void text_builder_clear(struct text_builder *builder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TextBuilder, text_builder_clear)

/* Appends `length` bytes of the file's text, from `at`. */
void text_builder_copy(struct text_builder *builder, const struct text_file *file, const char *at,
		       size_t length);

/* Appends a text that stands for what the file has at `at`. */
void text_builder_insert(struct text_builder *builder, const struct text_file *file, const char *at,
			 const char *text);

/* Empties the builder into a file, adding a final newline if there is none. */
struct text_file *text_builder_finish(struct text_builder *builder, const char *path);

/* Whether two texts from builders are the same, and made of the same pieces. */
bool text_files_are_alike(const struct text_file *a, const struct text_file *b);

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
