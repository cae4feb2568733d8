/* The build's own folders, where a payload's files spell them out. */
#pragma once

#include "pack/payload.h"

/* A search looks this far beyond the start of a path. */
#define EMBEDDED_REACH 8192

/* What has been found in one file. */
struct embedded {
	const struct payload *payload;
	const struct member *member;
	bool started, is_script, is_elf, is_object_code, is_document, has_nul;
	bool prefix_before_nul, prefix_after_nul;
	bool prefix_outside_c_string;
	bool prefix_in_use, build_prefix_in_use; /* other than as the place of a source file */
	bool build_prefix, work, classic_placeholder;
};

/* Takes the file's next `size` bytes. They are followed by more, up to `available` in all. */
void embedded_search(struct embedded *found, const char *bytes, size_t size, size_t available);

/* The text that stands for the prefix in the file, borrowed, or NULL. */
const char *embedded_placeholder(const struct embedded *found);

/* How installers are to replace the prefix: "text", "binary", or NULL for not at all. */
const char *embedded_file_mode(const struct embedded *found);

/* Adds to a string list what would go wrong once the file is installed. */
void embedded_warn(const struct embedded *found, GPtrArray *warnings);
