/* GIT_FULL_HASH, GIT_DESCRIBE_TAG and their like, with the values that conda-build gives them. */
#pragma once

#include "base/text_map.h"
#include "upstream/git/repo.h"

/* Without a tag in the commit's history, it has only the two hashes. Does not fetch. */
struct text_map *git_variables_of(struct repo *repo, const char *commit, GError **error);
