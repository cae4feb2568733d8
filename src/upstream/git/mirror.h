/* The inside of a repository handle, shared by the files of this folder only. */
#pragma once

#include "base/lock.h"
#include "upstream/git/libgit.h"

/* Where a mirror keeps upstream's HEAD, and commits that no branch or tag leads to. */
#define MIRROR_REFS "refs/pkgtool/"
#define WITHOUT_BLOBS "--filter=blob:none"

/* What the cache keeps of one URL. Each kind has a folder, a lock and a seal of its own. */
enum mirror_kind {
	MIRROR_WHOLE,
	MIRROR_HISTORY, /* without blobs, where the server can leave them out: for queries only */
	MIRROR_SUPPLEMENT, /* single objects that a partial clone lacked, and no refs */
};

struct repo {
	char *url;
	char *name;
	char *mirror; /* its folder, or NULL for a repository in place */
	enum mirror_kind kind;
	git_repository *handle;
	struct commit_graph *graph; /* NULL until a walk needs it */
	bool fetched;
	bool followed; /* a local upstream's tags were compared with those last fetched */

	bool is_partial;
	bool lacks_trees;     /* a tree that it has may lack those below it */
	GPtrArray *promisors; /* string list: the URLs that have what it lacks */
	bool has_borrowed;    /* `handle` sees the supplements */
	bool may_fetch_files;
	GPtrArray *withheld; /* string list: what was needed while it might not */
	char *fetch_failure;
};

/* As repo_open, for any kind. */
struct repo *mirror_open(const char *url, enum mirror_kind kind, GError **error);

/* NULL unless it has been filled and is sound. */
struct repo *mirror_open_if_filled(const char *url, enum mirror_kind kind);

/*
 * Fetches trees and blobs by their ids into a supplement, a tree with the trees below it.
 * `settings` is a further configuration file for git, or NULL.
 */
bool mirror_fetch_objects(struct repo *supplement, const char *const *ids, const char *settings,
			  GError **error);

/* Exclusive to change the mirror, shared to copy from it. */
struct lock *mirror_lock(const struct repo *repo, enum lock_mode mode, GError **error);

/*
 * Takes the exclusive lock, and leaves the mirror as its seal lists it, or else empty. Whoever then
 * changes it calls mirror_accept; without that, the change is undone at the next opening.
 */
struct lock *mirror_begin_change(struct repo *repo, GError **error);

/* Seals the mirror, and opens the handle afresh so that it sees what git has changed. */
bool mirror_accept(struct repo *repo, GError **error);

/* Replaces the mirror with an empty one. The caller holds the exclusive lock. */
bool mirror_reset(struct repo *repo, GError **error);

/*
 * For after any failure: examines the mirror in depth, with `commit` unless that is NULL. True if
 * it was damaged and is now empty, so that a second try is worth while. A sound one is kept.
 */
bool mirror_discard_if_damaged(struct repo *repo, const char *commit);
