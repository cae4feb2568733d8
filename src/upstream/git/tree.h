/* The files of one commit, read without a checkout. Nothing here fetches. */
#pragma once

#include "conda/tag_version.h"
#include "upstream/git/mirror.h"

enum tree_entry_kind {
	TREE_FILE,
	TREE_LINK,
	TREE_SUBMODULE,
};

struct tree_entry {
	char *path;
	enum tree_entry_kind kind;
	bool executable;
	char id[COMMIT_DIGITS + 1]; /* the blob, or a submodule's commit */
};

/* Every `struct tree_entry` of the commit, at any depth, in path order. */
GPtrArray *repo_list_tree(struct repo *repo, const char *commit, GError **error);

/* Only those at or below `path`, which may be none. */
GPtrArray *repo_list_path(struct repo *repo, const char *commit, const char *path, GError **error);

/*
 * The content with a NUL added; `size` may be NULL. ERR_NOT_FOUND if there is no such file, and
 * ERR_INVALID, without reading it, if it is larger than `limit`.
 */
char *repo_read_file(struct repo *repo, const char *commit, const char *path, size_t limit,
		     size_t *size, GError **error);
char *repo_read_blob(struct repo *repo, const char *id, size_t limit, size_t *size, GError **error);

struct submodule {
	char *path;
	char *url; /* as .gitmodules has it: see repo_url_relative_to */
	char commit[COMMIT_DIGITS + 1];
	bool skipped; /* update = none */
};

/* The commit's own `struct submodule`s, in the order of .gitmodules. */
GPtrArray *repo_submodules(struct repo *repo, const char *commit, GError **error);
void submodule_free(struct submodule *submodule);
