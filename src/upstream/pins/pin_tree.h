/* The files in which pins are looked for. */
#pragma once

#include "base/glob.h"
#include "upstream/git/repo.h"
#include "upstream/pin_formats/tree_pin.h"

/* The tree of a commit. With a `folder`, its files are read as they are in that copy of it. */
struct pin_tree {
	struct repo *repo;
	const char *commit;
	const char *folder;
	const char *within;  /* the part of the tree that the folder holds; NULL for all */
	struct globs filter; /* of the files that were copied there */
};

/* Like repo_read_file. */
char *pin_tree_read(const struct pin_tree *tree, const char *path, size_t limit, size_t *size,
		    GError **error);

/* Adds a `struct tree_pin` for each submodule. */
bool pin_tree_add_submodules(const struct pin_tree *tree, GPtrArray *pins, GError **error);
