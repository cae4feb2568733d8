/* The files that go into a package, and lists of them. */
#pragma once

#include "base/fs.h"
#include "base/json.h"
#include "pack/elf/elf.h"

/* What to record if a file holds the prefix. */
enum prefix_rule {
	PREFIX_DETECT, /* text or binary, by its content */
	PREFIX_DETECT_TEXT_ONLY,
	PREFIX_DETECT_BINARY_ONLY,
	PREFIX_AS_TEXT,
	PREFIX_AS_BINARY,
	PREFIX_IGNORE,
};

struct member {
	char *path; /* in the package */
	uint64_t size;
	bool executable;
	bool no_link; /* installers must copy it */
	enum prefix_rule prefix_rule;
	bool checks_paths; /* it is searched for the build's other folders */

	/* Exactly one of these three is set. */
	char *source; /* a file to read */
	GBytes *content;
	char *link_target;

	/* How a link is listed. A target outside the payload has `size` and this digest, if known.
	 */
	bool sized_as_target;
	char *target_sha256;

	struct elf_info *elf; /* for a dynamically linked ELF file of a payload */
	const char *platform; /* see elf_file_platform; a payload need not know it unless it was
				 cross-compiled */
};

/* A list that owns its members. Of two with one path, the later is the one that is packaged. */
GPtrArray *members_new(void);

/* Sorts by path, component by component, and drops all but the last member of each path. */
void members_sort(GPtrArray *members);

/* Each of these returns the new member, which the list owns. Its rule is PREFIX_IGNORE. */
struct member *members_add_bytes(GPtrArray *members, const char *path, const void *data,
				 size_t size);
struct member *members_add_text(GPtrArray *members, const char *path, const char *text);

/* In the layout of json_pretty. */
struct member *members_add_json(GPtrArray *members, const char *path, const json_t *value);

/* Follows a link at `source`. The file is read when the package is written. */
struct member *members_add_file(GPtrArray *members, const char *path, const char *source,
				GError **error);

/* A file or link that fs_walk found, under its relative path. */
struct member *members_add_entry(GPtrArray *members, const struct walk_entry *entry,
				 GError **error);
