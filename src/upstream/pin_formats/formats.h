/* The formats in which projects pin their dependencies. Each parser takes untrusted text. */
#pragma once

#include "upstream/pin_formats/tree_pin.h"

/* A larger file is not searched for pins. */
#define PIN_FILE_MAX_BYTES (4 << 20)

/* A file that holds one hash, and perhaps a comment, is no larger than this. */
#define PIN_SMALL_FILE_MAX_BYTES 2048

/* What a path promises, before the file is read. */
enum pin_prospect {
	PIN_PROSPECT_NONE,
	PIN_PROSPECT_SMALL,    /* if it is small, it may pin what it is named after */
	PIN_PROSPECT_DATA,     /* its format can hold pins, but mostly holds other things */
	PIN_PROSPECT_MANIFEST, /* it may pin anything */
};

enum pin_prospect pin_format_prospect(const char *path);

/* The best standing that the pins of a file can have, unless they are classic. */
enum pin_standing pin_format_standing(const char *path);

/* Adds every pin of the file, by its path and content. The array must be empty. */
void pin_format_parse(const struct pin_text *file);

/* Adds the value of `key` in a file of any format. Dots in the key go into nested values. */
void pin_format_parse_key(const struct pin_text *file, const char *key);

/* Adds the hash of a file in any format that mentions exactly one, unless it is a checksum. */
void pin_format_parse_any_hash(const struct pin_text *file);
