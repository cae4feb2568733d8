/* One try of a user's command on one nightly, in a scratch environment. */
#pragma once

#include "env/solver/solver.h"
#include "query/nightlies.h"
#include "run/supervisor/supervise.h"

struct trial_options {
	const char *const *argv;
	const char *const *extra_specs; /* to install as well, or to choose among variants */
	const char *log_folder;         /* NULL keeps no logs */
	struct run_settings settings;
};

enum trial_result {
	TRIAL_UNTRIED,
	TRIAL_GOOD,
	TRIAL_BAD,
	TRIAL_SKIPPED,     /* the command asked for that, or the nightly cannot be installed */
	TRIAL_NOT_STARTED, /* says nothing about the nightly either */
};

/*
 * Judges by the rules of `git bisect run`, so a status of 128 or more is an error. `detail`
 * receives the exit status or the cause as text, which the caller frees.
 */
bool trial_run(struct solver *solver, const struct nightly *nightly,
	       const struct trial_options *options, enum trial_result *result, char **detail,
	       GError **error);
