/* Finds the first bad nightly by installing published ones. Nothing is compiled. */
#pragma once

#include "query/search.h"
#include "query/trial.h"

struct bisect_request {
	const char *good, *bad; /* each a WHAT, a version, a set's id or "latest" */
	const char *const
		*channels;  /* the first holds the nightlies, the rest their dependencies */
	const char *series; /* may be NULL */
	struct trial_options trial;
};

/*
 * {"last_good", "first_bad", "skipped", "trials", "upstreams"}. Unless "skipped" is empty, any of
 * those may be the first bad one too. An end that turns out wrong is ERR_NO_ANSWER.
 */
json_t *bisect_run(struct query *query, const struct bisect_request *request, GError **error);
