/* The state of a checkout that someone else made. */
#pragma once

#include <stdint.h>

#include "base/fs.h"
#include "conda/tag_version.h"

typedef struct work_tree {
	char *root;
	char commit[COMMIT_DIGITS + 1];
	int64_t committed_at;
	char *branch;             /* NULL if HEAD is detached */
	char *remote;             /* origin's URL without credentials, or NULL */
	GPtrArray *exclude_files; /* string list: git's other ignore files, the weakest first */
	char *autocrlf;           /* the user's core.autocrlf */
	bool dirty;               /* set by work_tree_inspect only */
} WorkTree;

/*
 * The work tree that `folder` is in. NULL with no error if there is none, or if its HEAD has
 * nothing of `folder`.
 */
struct work_tree *work_tree_find(const char *folder, GError **error);

/*
 * The same, and `dirty` if `git status` shows a change below the folder. Changes below the
 * `ignored` absolute paths (may be NULL) are not dirt. It can miss changes, so it is no basis for a
 * package's record: see upstream/source/committed.h.
 */
struct work_tree *work_tree_inspect(const char *folder, const char *const *ignored, GError **error);
void work_tree_free(struct work_tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WorkTree, work_tree_free)

/* The blob that git would make of each of these files, after line-end conversion and filters such
 * as LFS. NULL if git cannot say. */
GStrv work_tree_filtered_ids(const struct work_tree *tree, const char *const *paths);

/* What a checkout of the commit would write at `path`, but a pointer for LFS. NULL on failure. */
GString *work_tree_checkout_text(const struct work_tree *tree, const char *path);

/* The set of paths, from the root, that a sparse checkout leaves out. Empty for any other. */
GHashTable *work_tree_sparse_paths(const struct work_tree *tree);

/* A string list of the paths in the index of the work tree at `root`. Empty if git cannot say. */
GPtrArray *work_tree_tracked_paths(const char *root);
