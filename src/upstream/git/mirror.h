/* The inside of a repository handle, shared by the files of this folder only. */
#pragma once

#include "base/lock.h"
#include "upstream/git/libgit.h"

/* Where a mirror keeps upstream's HEAD, and commits that no branch or tag leads to. */
#define MIRROR_REFS "refs/pkgtool/"

struct repo {
	char *url;
	char *name;
	char *mirror; /* its folder, or NULL for a repository in place */
	git_repository *handle;
	bool fetched;
	bool followed; /* a local upstream's tags were compared with those last fetched */
};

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
