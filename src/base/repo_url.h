/* Repository addresses: URLs, `host:path` and local paths. Results are the caller's to free. */
#pragma once

#include "base/fs.h"

/* The path of a repository on this machine (a plain path or file://), or NULL for a remote one. */
char *repo_url_local_path(const char *url);
bool repo_url_is_local(const char *url);
bool repo_url_is_relative(const char *url);

/* What to hand to git: a relative path is taken from `folder`, and a trailing slash is dropped. */
char *repo_url_locate(const char *url, const char *folder);

/* Resolves a `./` or `../` address against its parent repository, as git does for submodules. */
char *repo_url_relative_to(const char *url, const char *parent_url);

/* One spelling per repository: no credentials, no file://, no trailing slash or `.git`. */
char *repo_url_identity(const char *url);
bool repo_url_same(const char *a, const char *b);

/* Also true if they reach one repository by different ways, such as HTTPS and SSH. */
bool repo_url_alike(const char *a, const char *b);

/* "legion" for https://example.org/group/legion.git */
char *repo_url_base_name(const char *url);

/*
 * Where an address that a repository's own files give leads. Only a local repository may name a
 * local one: otherwise upstream could have this machine's private code packaged.
 */
char *repo_url_follow(const char *url, const char *parent_url, GError **error);

/* The page of one commit, as the common forges spell it, or NULL. `url` may be NULL. */
char *repo_url_commit_page(const char *url, const char *commit);

/* The page that compares two commits on GitHub or GitLab; NULL for another host or a NULL `url`. */
char *repo_url_compare_page(const char *url, const char *from, const char *to);
