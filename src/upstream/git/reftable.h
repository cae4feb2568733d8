/* Repositories that keep their refs in a reftable. libgit2 cannot read one, so git is asked. */
#pragma once

#include "upstream/git/libgit.h"

/* The folder in a git folder that holds the tables. */
#define REFTABLE_FOLDER "reftable"

bool reftable_is_in(const char *git_dir);

/* Has `handle` answer from the refs as they are now, for reading only. Returns libgit2's status. */
int reftable_attach(git_repository *handle);

/* Gives `copy`, a copy of `git_dir` without its tables, the same refs as ordinary files. */
bool reftable_copy_as_files(const char *git_dir, const char *copy, GError **error);

/* HEAD's reflog as a string list of "COMMIT MESSAGE", newest first. HEAD must have a commit. */
GPtrArray *reftable_head_log(const char *git_dir, GError **error);
