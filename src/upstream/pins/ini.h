/* INI text with places, and edits that leave every other byte as it was saved. */
#pragma once

#include "base/text_file.h"

#define INI_MAX_LINES 100000

struct ini_entry {
	char *key;   /* in lower case, unless its section keeps the case */
	char *value; /* without quotes or a comment; may be empty */
	struct location key_at, value_at;
	size_t start, end; /* the value's bytes within its line, quotes included */
};

struct ini_section {
	GPtrArray *words;   /* string list from the heading; the first is in lower case */
	GPtrArray *entries; /* struct ini_entry */
	GHashTable *by_key; /* the same entries */
	struct location where;
};

/* The `struct ini_section`s. The first has no words, and holds what comes before any heading. Keys
 * keep their letter case in sections whose first word is `cased`. */
GPtrArray *ini_parse(const struct text_file *file, const char *cased, GError **error);

/* NULL if the section has no such key. */
const struct ini_entry *ini_find(const struct ini_section *section, const char *key);

/* A value of one line, in quotes if it would not read back without them. */
char *ini_spell(const char *value);

/* A string list as one value. It has backslashes, as a leading quote would enclose the whole. */
char *ini_join_words(const GPtrArray *words);

/* Gives `entry` a new value or, if `new_key` is set, adds a line below it. Borrows everything. */
struct ini_edit {
	const struct ini_entry *entry;
	const char *new_key;
	const char *value;
};

/* The file's bytes after the `struct ini_edit`s. Lines added in one place keep their order. */
char *ini_rewrite(const struct text_file *file, const GArray *edits);
