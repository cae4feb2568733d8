/* Which of a repository's tags are versions of one package or pin. See docs/histories.md. */
#pragma once

#include "upstream/git/repo.h"

/* From worst to best. */
enum tag_fit {
	TAG_UNRELATED,  /* it marks a moment, or a release for another language */
	TAG_OF_OTHER,   /* its prefix names something else */
	TAG_OF_SIBLING, /* the same, but it is of the repository's main series */
	TAG_OF_BINDING, /* of the repository's Python package, which may or may not be this one */
	TAG_OF_PROJECT, /* of the repository as a whole, which here speaks for the package */
	TAG_OF_PACKAGE, /* its prefix names the package */
};

struct version_tag {
	char *name;
	char *version; /* as tag_version gives it */
	char *series;  /* the letters and digits of its prefix; empty for `v` or `release-` */
	char commit[COMMIT_DIGITS + 1];
	int64_t time; /* the commit's */
	enum tag_fit fit;
};

/*
 * Every tag that holds a version, as `struct version_tag`, by name. `package` may be NULL, for the
 * repository itself. `asked` may be a glob: if none of its tags fits, their series alone does.
 */
GPtrArray *repo_version_tags(struct repo *repo, const char *package, const char *asked);

void tags_refit(const GPtrArray *tags, enum tag_fit from, enum tag_fit to);

static inline bool tag_fits(const struct version_tag *tag)
{
	return tag->fit >= TAG_OF_PROJECT;
}
