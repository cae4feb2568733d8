/* What a project's own files, such as setup.py, say about its version. */
#pragma once

#include "upstream/git/repo.h"

/* Fetches in one request what a partial clone lacks of them. False only for a cancellation. */
bool version_files_need(struct repo *repo, const GPtrArray *commits, const char *package,
			GError **error);

/* The path of a file of the commit that gives this very package that version, or NULL. */
char *version_files_confirm(struct repo *repo, const char *commit, const char *package,
			    const char *version);

/* The path of a file that has this version anywhere in it, or NULL. */
char *version_files_spell(struct repo *repo, const char *commit, const char *package,
			  const char *version);

/* The path of a Python project in the package's own folder that has another version, or NULL. */
char *version_files_deny(struct repo *repo, const char *commit, const char *package,
			 const char *version);

/* True if a file of the commit gives a Python project this name. */
bool version_files_name(struct repo *repo, const char *commit, const char *package);

/*
 * True if the commit is a Python project, and none of its files has any of `words`. Such a project
 * would name the tool that makes its versions.
 */
bool version_files_lack(struct repo *repo, const char *commit, const char *package,
			const char *const *words);
