/* The rest of a night, once it is resolved: build, publish, prune, and move VERSIONS. */
#pragma once

#include "channel/publish.h"
#include "release/night.h"

typedef struct nightly_result {
	struct set *set; /* NULL if nothing was built */
	int build_code;  /* see build_exit_code */
	bool published;
	bool gained_nothing; /* over the series' newest set, which is incomplete too */
	GPtrArray *pruned;   /* what prune_sets gave, or NULL */
} NightlyResult;

/*
 * `keep` is 0 to prune nothing. A failed step is no error: it shows in `build_code`, and leaves the
 * channel and VERSIONS as they were. The result is filled in even after an error.
 */
bool nightly_run(struct night *night, const struct publish_options *options, int keep,
		 struct nightly_result *result, GError **error);

/* How that run ended. `ledger` is the location of the ledger as the user gave it, or NULL. */
struct ending nightly_ending(const struct night *night, const struct publish_options *options,
			     const char *ledger, const struct nightly_result *result,
			     const GError *error);
void nightly_result_clear(struct nightly_result *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NightlyResult, nightly_result_clear)
