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

/* True if git's message blames the mirror's own files rather than upstream. */
bool mirror_is_blamed(const GError *error);

/* Replaces a damaged mirror with an empty one. The caller holds the exclusive lock. */
bool mirror_reset(struct repo *repo, GError **error);

/* Opens the handle afresh, so that it sees what git has changed. */
bool mirror_reopen(struct repo *repo, GError **error);
