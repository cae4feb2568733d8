/* The formats in which projects pin their dependencies. Each parser takes untrusted text. */
#pragma once

#include "upstream/pins/pin_file.h"

/* Parsers stop once there are more pins than this, which makes the search fail. */
#define MAX_TREE_PINS 10000

/* A file of a tree, and the `struct tree_pin` array that its pins are added to. */
struct pin_text {
	const char *path;
	const char *text;
	GPtrArray *pins;
};

GPtrArray *tree_pins_new(void);

/* Returns the new pin, which the array owns. `url` and `key` may be NULL. */
struct tree_pin *pin_text_add(const struct pin_text *file, const char *name, const char *url,
			      const char *ref, const char *key);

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

/* What a label is about: "legion" for LEGION_GIT_TAG. Empty if it is only such filler. */
char *pin_label_subject(const char *label);

/* The same for a file: "legion" for ci/legion-commit.txt and for deps/legion/VERSION. */
char *pin_path_subject(const char *path);
