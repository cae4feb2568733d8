/* From tags to versions. A `char *` result is the caller's to free. */
#pragma once

#include "upstream/git/mirror.h"

/*
 * "TAG-N-gHASH", as `git describe --tags --long` with ten digits, counting only the tags that fit
 * `package`, as repo_version_tags has it. Of two tags on one commit the final release wins, and
 * then the higher version. With no tag it is "untagged-N-gHASH", where N counts all commits.
 * `preferred` may be a glob for the tags that were asked for, which also win on the commit itself.
 * Does not fetch. ERR_NO_ANSWER if the history is too shallow.
 */
char *repo_describe(struct repo *repo, const char *commit, const char *package,
		    const char *preferred, GError **error);

/*
 * What `git describe --tags --long --always` prints: any tag counts, and git makes the hash longer
 * in a larger repository. With no tag it is that hash alone. Does not fetch.
 */
char *repo_describe_as_git(struct repo *repo, const char *commit, GError **error);

/* The package's highest final tag among those that match a glob, or NULL. Does not fetch. */
char *repo_highest_tag(struct repo *repo, const char *package, const char *pattern);

/* If `rev` (may be NULL) names a tag that holds a version, the tag's name within it; else NULL. */
const char *repo_version_tag(struct repo *repo, const char *rev);
