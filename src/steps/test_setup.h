/* What a package's tests had around them in its build, kept in the set for `pkgtool test`. */
#pragma once

#include "steps/state.h"

/* Any pointer may be NULL, as all are for a set of an older release. */
typedef struct test_setup {
	GPtrArray *siblings;  /* string list: the paths of the packages that they may install */
	char *platform;       /* that it was built for, also for noarch */
	struct text_map *env; /* [env] of VERSIONS, without credentials */
	GPtrArray *withheld;  /* string list: the names of those that lost a credential */
	GPtrArray *content_faults; /* string list, if it has package_contents tests */
	int retries;
	uint64_t memory_limit;
	double timeout_s;
} TestSetup;

/* For a step's entry in the set. NULL if it has no package or no tests. */
json_t *test_setup_describe(const struct build *build, const struct step_state *state);

/* The JSON is untrusted, and may be NULL. */
struct test_setup test_setup_read(const json_t *json);
void test_setup_clear(struct test_setup *setup);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TestSetup, test_setup_clear)
