/* From tags to versions. A `char *` result is the caller's to free. */
#pragma once

#include "upstream/git/repo.h"

/* What stands for the tag where there is none. */
#define NO_TAG "untagged"

/*
 * "TAG-N-gHASH", as `git describe --tags --long` with ten digits, counting only tags that hold a
 * version. Of two tags on one commit the final release wins, and then the higher version. With no
 * tag it is "untagged-N-gHASH", where N counts all commits. `preferred` may be a glob for the tags
 * that win on the commit itself. Does not fetch. ERR_NO_ANSWER if the history is too shallow.
 */
char *repo_describe(struct repo *repo, const char *commit, const char *preferred, GError **error);

typedef struct description {
	char *tag; /* NULL if there is none */
	unsigned distance;
	char *hash; /* NULL for a bare tag */
} Description;

/* Reads what repo_describe or `git describe` gives. NULL if it is neither. */
struct description *description_parse(const char *text);
void description_free(struct description *description);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Description, description_free)

/* "24.06.01", "24.06.01.post5", "24.09.00.dev236" or "0.0.0.dev12" */
char *description_version(const struct description *description);

/* The conda version in a tag ("24.06.01" for v24.06.01), or NULL if it holds none. */
char *tag_version(const char *tag);

/* True if the tag holds a version that is no dev, alpha, beta or release candidate. */
bool tag_is_final(const char *tag);

/* The highest final version among the tags that match a glob, or NULL. Does not fetch. */
char *repo_highest_tag(struct repo *repo, const char *pattern);
