/* Unified diffs, plain or git's: reading one, and applying it to a folder. */
#pragma once

#include <sys/types.h>

#include "base/glob.h"
#include "upstream/git/repo.h"

#define PATCH_MAX_BYTES (32 << 20)
#define PATCH_MAX_LINES 2000000

/* A line of a patch or of a file, which it borrows. */
struct patch_line {
	const char *text;
	unsigned length; /* without its line end */
	char sign;       /* ' ', '-' or '+' */
	bool has_cr, has_newline;
};

struct hunk {
	int line; /* in the patch */
	unsigned old_start, new_start;
	GArray *lines; /* struct patch_line */
};

struct file_patch {
	int line;
	char *old_path, *new_path; /* without a/ and b/; NULL if it is created, or deleted */
	bool had_prefixes, renames, copies;
	mode_t old_mode, new_mode; /* git's, or 0 */
	GArray *hunks;             /* struct hunk */
};

typedef struct patch {
	char *name;
	char *text;
	size_t size;
	GPtrArray *files; /* struct file_patch */
	bool has_binary;  /* it has a "GIT binary patch" */
} Patch;

/* ERR_INVALID, with `name` and a line, if it is damaged or holds no diff. */
struct patch *patch_parse(const char *name, const char *text, size_t size, GError **error);
void patch_free(struct patch *patch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Patch, patch_free)

/* The `struct patch_line`s of any text. NULL if there are over PATCH_MAX_LINES. */
GArray *patch_split_lines(const char *text, size_t size);

struct hunk_options {
	unsigned fuzz; /* how many lines of context at each end may differ */
	bool reversed;
};

/* `content` after the hunks. NULL if one fits nowhere: *failed is then that hunk. */
GString *hunks_apply(const GArray *hunks, const GArray *content, struct hunk_options options,
		     const struct hunk **failed);

/*
 * Applies all of the patch or none of it, finding the strip level itself, with a fuzz of two lines.
 * One that is applied already is a warning. Nothing outside `folder` is touched.
 */
bool patch_apply(const struct patch *patch, const char *folder, GError **error);

/* The files of a commit that a folder holds. */
struct patch_scope {
	struct repo *repo;
	const char *commit;
	const char *within; /* the folder's place in the commit; empty for its root */
	struct globs filter;
};

/*
 * The same for a patch whose paths start at the commit's root. Changes to files that are not in
 * `scope` are passed over. A rename or copy across its border is ERR_INVALID.
 */
bool patch_apply_within(const struct patch *patch, const char *folder,
			const struct patch_scope *scope, GError **error);
