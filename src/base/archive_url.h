/* What the address of a forge's archive says of the repository and revision behind it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum archive_ref_kind {
	ARCHIVE_REF_UNKNOWN, /* a hash, or a name that may be a tag or a branch */
	ARCHIVE_REF_TAG,
	ARCHIVE_REF_BRANCH,
};

typedef struct archive_url {
	char *repository; /* a URL that git can clone, without credentials */
	char *ref;        /* without refs/tags/ or refs/heads/ */
	enum archive_ref_kind kind;
	bool is_release_asset; /* someone uploaded it beside the tag, so it may hold anything */
} ArchiveUrl;

/*
 * NULL unless the URL names a repository and a revision, as those of GitHub, GitLab, Gitea,
 * Bitbucket, Gitiles and cgit do, also behind a mirror's prefix. Expand variables first.
 */
struct archive_url *archive_url_parse(const char *url);
void archive_url_free(struct archive_url *archive);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ArchiveUrl, archive_url_free)

/* True if `ref` is a full commit. A tag that is named like one may point anywhere. */
bool archive_url_names_commit(const struct archive_url *archive);
