/* The files of a project, as a script could find them on its way from $RECIPE_DIR. Thread-safe. */
#pragma once

#include "base/read_watch.h"

struct project_tree;

/*
 * `own` is a string list of paths that are no part of it. `roles` is a set of paths: files such as
 * scripts and patches, which other inputs cover for the step that they serve. Both are borrowed.
 */
struct project_tree *project_tree_new(const char *root, const GPtrArray *own, GHashTable *roles);
void project_tree_free(struct project_tree *tree);

const char *project_tree_root(const struct project_tree *tree);
bool project_tree_has_role(const struct project_tree *tree, const char *path);

/* True for a path in or below one of `own`. */
bool project_tree_is_own(const struct project_tree *tree, const char *path);

/*
 * Unless git tracks it, none of these covers a *.log file, or what lies in a .git, a generated
 * folder, a folder that git ignores, or one outside that a link leads to. Those count only if they
 * are seen to be read or listed.
 */
enum tree_extent {
	TREE_OUTLINE, /* every name and link, and modes but for what a umask often takes away */
	TREE_DETAILS, /* also whole modes, and the sizes of files that have no role */
	TREE_WHOLE,   /* also the content of every file */
};

/* The digest as it was first or last taken in this run. */
char *project_tree_digest(struct project_tree *tree, enum tree_extent extent);

/*
 * Takes the digest anew. Returns the path of a file that counts in it and has changed since the
 * time `since`, from g_get_real_time; or NULL. The string list `linked`, which may be NULL, gains
 * the files that may have got a hard link since then, which takes their content with no read.
 */
char *project_tree_refresh(struct project_tree *tree, enum tree_extent extent, int64_t since,
			   GPtrArray *linked);

/* True if the last digest covers the names in this folder. */
bool project_tree_covers(struct project_tree *tree, const char *folder);

/* A digest of any file's mode and content, or of any folder's names. NULL if there is neither. */
char *project_tree_fingerprint(struct project_tree *tree, const char *path);

/* Adds its folders. With `widely`, also the generated ones and those that links lead out to. */
void project_tree_watch(struct project_tree *tree, struct read_watch *watch, bool widely);

/* True if what `path` leads to is gone, or has changed since that time. */
bool path_changed_since(const char *path, int64_t since);
