/* Works out from a project's own git history what one of its versions pinned. */
#pragma once

#include "upstream/git/repo.h"

/* The versions that the repository has tags for, as a string list. */
GPtrArray *history_versions(struct repo *repo, const char *package);

/*
 * The project's commits that a package may have been built from, as a string list: the one that
 * `gHASH` in the build string (may be NULL) or version names; else the version's tag; else, for
 * X.devN and X.postN, each one that lies N commits after the tag. None is ERR_NOT_FOUND, and a
 * hash that the repository lacks is ERR_NO_ANSWER. Does not fetch.
 */
GPtrArray *history_commits(struct repo *repo, const char *package, const char *version,
			   const char *build, GError **error);

/* The hash that the build string (may be NULL) or the version names, or NULL. */
char *history_named_hash(const char *version, const char *build);
