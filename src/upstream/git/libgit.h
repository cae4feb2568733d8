/* libgit2 itself, for the few readers that need more than the other headers here offer. */
#pragma once

#include <git2.h>
#if __has_include(<git2/sys/errors.h>)
#include <git2/sys/errors.h>
#endif

#include "base/fs.h"
#include "upstream/git/repo.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_blob, git_blob_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_commit, git_commit_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_config, git_config_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_diff, git_diff_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_index, git_index_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_object, git_object_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_odb, git_odb_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_reference, git_reference_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_repository, git_repository_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_revwalk, git_revwalk_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_status_list, git_status_list_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_tree, git_tree_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_tree_entry, git_tree_entry_free)

/* Why a repository with git's other object format is refused. */
#define NOT_SHA1 "it is a SHA-256 repository, and pkgtool reads only those with SHA-1 commits"

/* Initialises libgit2 on first use: that is too slow to do for every command. */
void libgit_start(void);

/* The one way to open a repository, so that damage cannot hang us. Returns libgit2's status. */
int libgit_open(git_repository **handle, const char *folder, bool is_mirror);

/* Like fail, with libgit2's last message appended. */
bool fail_libgit(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Borrowed, and valid until the next fetch. */
git_repository *repo_libgit(struct repo *repo);

/* ERR_NOT_FOUND if the repository lacks it. */
git_commit *repo_libgit_commit(struct repo *repo, const char *commit, GError **error);
git_tree *repo_libgit_tree(struct repo *repo, const char *commit, GError **error);

/* A walk over FROM..TO, where `from` may be NULL. ERR_NO_ANSWER in a shallow repository. */
git_revwalk *repo_libgit_walk(struct repo *repo, const char *from, const char *to, GError **error);

/* The `git_oid`s that are left in a walk. */
GArray *repo_libgit_drain(struct repo *repo, git_revwalk *walk, GError **error);

/* ERR_NO_ANSWER, with the way to get the whole history. Returns false. */
bool fail_shallow(GError **error, struct repo *repo);

/* A key of its configuration, or NULL. */
char *libgit_setting(git_repository *handle, const char *key);

/* As configured, so it may hold a password. NULL if there is no origin. */
char *libgit_origin_url(git_repository *handle);

/* True if a name among the packs has this ending. */
bool libgit_has_pack_file(const char *git_folder, const char *ending);

/* True if part of the history is missing. Questions that need it then give ERR_NO_ANSWER. */
bool repo_is_shallow(struct repo *repo);
