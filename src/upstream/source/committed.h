/*
 * A folder's files as its commit has them, to compare with those that are copied. git's index has
 * no say in it, so nothing that hides a change from `git status` hides it here. Paths are absolute.
 */
#pragma once

#include "upstream/git/work_tree.h"

typedef struct committed Committed;

/* The commit of `folder`, with its submodules. NULL with no error if it has none. */
struct committed *committed_open(const char *folder, GError **error);
void committed_free(struct committed *committed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Committed, committed_free)

/* Both borrowed. */
const struct work_tree *committed_work_tree(const struct committed *committed);
struct repo *committed_repo(const struct committed *committed);

/* Appends a struct submodule for each that is checked out, at the commit that it has there. */
void committed_add_submodules(const struct committed *committed, GPtrArray *submodules);

bool committed_has_file(const struct committed *committed, const char *path);
bool committed_has_folder(const struct committed *committed, const char *path);

/*
 * Each notes something that the copy depends on. It may lie outside the folder. `sha256` is
 * borrowed until committed_difference.
 */
void committed_compare_file(struct committed *committed, const char *path, mode_t mode,
			    const char *blob_id, const char *sha256);
void committed_compare_link(struct committed *committed, const char *path, const char *target);

/* Notes that nothing is at `path`, outside the folder, where a link leads. */
void committed_compare_absent(struct committed *committed, const char *path);

/*
 * After all comparisons: a borrowed path that is not as the commit has it, or NULL. A committed
 * file that was not compared is missing, unless `is_left_out` says so or the checkout is sparse.
 */
const char *committed_difference(struct committed *committed,
				 bool (*is_left_out)(const char *path, const void *data),
				 const void *data);

/* Reads a file once. Returns its SHA-256, and sets *blob_id to git's name for the same bytes. */
char *committed_hash_file(const char *path, char **blob_id, GError **error);
