/* The state of a checkout that someone else made. */
#pragma once

#include <stdint.h>

#include "base/fs.h"
#include "conda/tag_version.h"

typedef struct work_tree {
	char *root;
	char commit[COMMIT_DIGITS + 1];
	int64_t committed_at;
	bool dirty;   /* something below the folder is changed, or is new and not ignored */
	char *remote; /* origin's URL without credentials, or NULL */
} WorkTree;

/*
 * The work tree that `folder` is in. NULL with no error if there is none, or if its HEAD has
 * nothing of `folder`. Changes below the `ignored` absolute paths (may be NULL) are not dirt.
 */
struct work_tree *work_tree_inspect(const char *folder, const char *const *ignored, GError **error);
void work_tree_free(struct work_tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WorkTree, work_tree_free)
