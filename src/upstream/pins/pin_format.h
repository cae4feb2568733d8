/* The formats in which projects pin their dependencies. Each parser takes untrusted text. */
#pragma once

#include "upstream/pins/pin_file.h"
#include "upstream/pins/tree_pin.h"

/* Parsers stop once there are more pins than this, which makes the search fail. */
#define MAX_TREE_PINS 10000

/* True if the name says that the file may be JSON, CMake or Cargo.lock. */
bool pin_format_is_likely(const char *path);

/* Adds every pin of the file, whose format is told by its content. */
void pin_format_parse(const struct pin_text *file);

/* Adds the value of `key` in a file of any format. Dots in the key go into nested values. */
void pin_format_parse_key(const struct pin_text *file, const char *key);

/* Adds the hash of a file in any format that mentions exactly one. */
void pin_format_parse_any_hash(const struct pin_text *file);

void pin_format_parse_json(const struct pin_text *file);
void pin_format_parse_cmake(const struct pin_text *file);
