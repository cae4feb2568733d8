/* Runs the git program, which does our network work and checkouts. */
#pragma once

#include "base/fs.h"

/*
 * Runs `git ARGS` in `folder` and returns what it printed. The user's credentials, proxies and URL
 * rewrites apply; their hooks and line-end conversion do not. The error is git's own message,
 * without credentials.
 */
char *run_git(const char *folder, const char *const *args, GError **error);

/* The same, where only success matters. */
bool run_git_quietly(const char *folder, const char *const *args, GError **error);

/* The same, but it returns every byte, and a partial clone does not fetch what it lacks. */
GString *run_git_to_read(const char *folder, const char *const *args, GError **error);

/* Likewise for a command with -z: its entries, as a string list. */
GPtrArray *run_git_to_list(const char *folder, const char *const *args, GError **error);
