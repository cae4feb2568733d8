/* Questions about a repository's commits. Nothing here fetches. */
#pragma once

#include <stdint.h>

#include "base/json.h"
#include "conda/tag_version.h"
#include "upstream/git/mirror.h"

#define SECONDS_PER_DAY INT64_C(86400)

typedef struct commit_info {
	char commit[COMMIT_DIGITS + 1];
	int64_t time; /* the committer's, in Unix seconds */
	char *author; /* foreign text, like the subject */
	char *subject;
} CommitInfo;

struct commit_info *repo_commit_info(struct repo *repo, const char *commit, GError **error);
void commit_info_free(struct commit_info *info);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CommitInfo, commit_info_free)

/* `git log FROM..TO` as `struct commit_info`, newest first. A NULL `from` gives all of `to`. */
GPtrArray *repo_log(struct repo *repo, const char *from, const char *to, GError **error);

/* That log as [{"commit", "committed_at", "author", "subject"}]. */
json_t *repo_log_json(const GPtrArray *log);

/* How many commits repo_log would give, or -1. */
int repo_count(struct repo *repo, const char *from, const char *to, GError **error);

/* A commit is its own ancestor. Where a shallow history can't tell, that is ERR_NO_ANSWER. */
bool repo_is_ancestor(struct repo *repo, const char *ancestor, const char *commit, bool *answer,
		      GError **error);

/* Below, commits come and go as string lists. */

/*
 * Those `distance` commits after `base` that descend from it, and that one of `tips` contains. None
 * if each of them has one of `stops` between it and the base.
 */
GPtrArray *history_descendants(struct repo *repo, const GPtrArray *tips, const char *base,
			       unsigned distance, const GPtrArray *stops, GError **error);

/* Where the branches that end at `tips` may have stood between two Unix times, newest first. */
GPtrArray *history_past_tips(struct repo *repo, const GPtrArray *tips, int64_t start, int64_t end,
			     GError **error);
