/* From a package's version to the project's own commit. See docs/histories.md. */
#pragma once

#include "upstream/git/repo.h"

/* The package's versions that the repository has tags for, as a string list. */
GPtrArray *history_versions(struct repo *repo, const char *package);

/*
 * Every commit of the project that the package may have been built from, as a string list. `build`
 * may be NULL. ERR_NOT_FOUND if the history knows nothing of the version, and ERR_NO_ANSWER if it
 * can say why there is no commit. Fetches no commits or tags.
 *
 * Where they rest on more than a hash or the package's own tag, *basis becomes words such as "by
 * the version's date". `basis` may be NULL.
 */
GPtrArray *history_commits(struct repo *repo, const char *package, const char *version,
			   const char *build, char **basis, GError **error);

/* The hash that the build string (may be NULL) or the version names, or NULL. */
char *history_named_hash(const char *version, const char *build);
