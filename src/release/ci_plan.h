/* A night's steps as jobs for a CI engine. */
#pragma once

#include "release/night.h"

/* What the publishing job is given. Either may be NULL. */
struct ci_publishing {
	const char *ledger, *sign_key;
};

/*
 * {"format", "new", "input_digest", "partition_count", "build_number", "jobs", "publish"}. A job
 * has "index", "count", "steps", "output_dir" and "command". Without a count in the options, there
 * is one job for each group of steps. A night with nothing new has no jobs.
 */
json_t *ci_plan_new(const struct night *night, const struct ci_publishing *publishing,
		    GError **error);

/* A value for a GitHub Actions `strategy.matrix`. */
json_t *ci_plan_github(const json_t *plan);

/* A GitLab child pipeline, as a value to write as YAML. */
json_t *ci_plan_gitlab(const json_t *plan);
