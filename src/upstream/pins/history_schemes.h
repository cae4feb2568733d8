/* The ways from a version to commits that need no tag of that version. Only for history*.c. */
#pragma once

#include "conda/nightly_version.h"
#include "upstream/git/version_tags.h"

struct history_question {
	struct repo *repo;
	const char *package;
	const GPtrArray *tags; /* struct version_tag, of any fit */
	const struct nightly_version *version;
};

/* Each gives a string list, which is empty if the version is not of its kind. */

/* Those that lie N commits after a tag, for a version that ends in N. */
GPtrArray *history_counted(const struct history_question *question, GError **error);

/* Those that a nightly of the version's day may have been built from. */
GPtrArray *history_dated(const struct history_question *question, GError **error);
