/* The files of one commit, read without a checkout. Only a partial clone may fetch. */
#pragma once

#include "conda/tag_version.h"
#include "upstream/git/mirror.h"

#define TREE_MAX_ENTRIES 2000000

enum tree_entry_kind {
	TREE_FILE,
	TREE_LINK,
	TREE_SUBMODULE,
	TREE_FOLDER, /* only from repo_list_folder */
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

/* What one folder holds itself. `id` is that of its entry, or NULL for the root, whose path is "".
 */
GPtrArray *repo_list_folder(struct repo *repo, const char *commit, const char *id, const char *path,
			    GError **error);

/*
 * The content with a NUL added; `size` may be NULL. ERR_NOT_FOUND if there is no such file, and
 * ERR_INVALID, without reading it, if it is larger than `limit`.
 */
char *repo_read_file(struct repo *repo, const char *commit, const char *path, size_t limit,
		     size_t *size, GError **error);
char *repo_read_blob(struct repo *repo, const char *id, size_t limit, size_t *size, GError **error);

/*
 * A partial clone lacks blobs, and perhaps trees. Once this allows it, and unless we are offline,
 * the functions above fetch what they read. What stays absent is ERR_NO_ANSWER.
 */
void repo_allow_fetching_files(struct repo *repo, bool allowed);

bool repo_is_partial(const struct repo *repo);

/* True if something stayed absent only because fetching was not allowed. */
bool repo_has_withheld(const struct repo *repo);

/*
 * Fetches all of that in one request. So a dry run over many commits, then this and a second run,
 * costs one request instead of one for each. False only for a cancellation.
 */
bool repo_fetch_withheld(struct repo *repo, GError **error);

/* Cheap, and fetches nothing. */
bool repo_has_blob(struct repo *repo, const char *id);

/*
 * Fetches the absent ones of a string list in one request, if that is allowed. False only for a
 * cancellation: repo_has_blob tells what came of it.
 */
bool repo_need_blobs(struct repo *repo, const GPtrArray *ids, GError **error);

/* Likewise for the trees of these commits. */
bool repo_need_trees(struct repo *repo, const GPtrArray *commits, GError **error);

/* For a message: "/src/demo is a partial clone, and --offline forbids fetching". */
char *repo_why_absent(const struct repo *repo);

struct submodule {
	char *path;
	char *url; /* as .gitmodules has it: see repo_url_relative_to */
	char commit[COMMIT_DIGITS + 1];
	bool skipped; /* update = none */
};

/* The commit's own `struct submodule`s, in the order of .gitmodules. */
GPtrArray *repo_submodules(struct repo *repo, const char *commit, GError **error);
void submodule_free(struct submodule *submodule);
