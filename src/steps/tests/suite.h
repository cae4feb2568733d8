/* Runs a package's tests from the package alone, each in a fresh environment. */
#pragma once

#include "env/solver/environment.h"
#include "env/solver/solver.h"
#include "run/supervisor/supervise.h"
#include "steps/tests/cases.h"
#include "steps/tests/machine.h"

typedef struct test_suite TestSuite;

/* What a package has copies of. A copy may lack a credential. */
struct written_tests {
	const char *yaml;
	json_t *variant;
};

/*
 * Reads the tests of `package`, unless the build that made it passes `written`, and solves their
 * environments, installing nothing. The package itself need not be among `sources`, whose platform
 * is that of the tests. A kind of test that we do not run is ERR_INVALID.
 */
struct test_suite *test_suite_prepare(struct solver *solver, const struct env_package *package,
				      const struct written_tests *written,
				      const struct package_sources *sources, GError **error);
void test_suite_free(struct test_suite *suite);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TestSuite, test_suite_free)

/* Why each downstream test cannot be run, as a borrowed string list. The caller tells the user. */
const GPtrArray *test_suite_omissions(const struct test_suite *suite);

/*
 * Of the tests and of every package in their environments: equal digests need not run again.
 * `contents` maps a package's SHA-256 to a digest of what it installs, which then stands for it.
 */
char *test_suite_digest(const struct test_suite *suite, const struct text_map *contents);

struct test_options {
	struct test_machine machine; /* it has no obstacle for the suite's platform */
	const char *folder;          /* absolute; each test works in a new folder below it */
	bool keep_folders;           /* else they are removed, whatever the outcome */
	/* The first test's log. The second's has "-2" before its extension, and so on. */
	const char *log_path;
	const char *metrics_folder; /* may be NULL; later tests get "-2" and so on appended */
	struct run_settings settings;
	const char *const *hidden;          /* from a sandbox, wherever they lie; may be NULL */
	const struct text_map *project_env; /* from [env]; may be NULL */
	const char *const *extra_env;       /* --env NAME=value; may be NULL */
	unsigned cpu_count;                 /* 0 means every core */
	int retries;                        /* further tries for each test that fails */
};

/*
 * Stops at the first test that fails all its tries, whose error names the test, says why and quotes
 * the log. To `results`, an array that may be NULL, it appends for each try its run_result_json
 * with "test" (such as "script test 1"), "log" and "passed".
 */
bool test_suite_run(struct test_suite *suite, const struct test_options *options, json_t *results,
		    GError **error);

/* After that: true if a test passed only when it was tried again. */
bool test_suite_was_flaky(const struct test_suite *suite);

/* A copy of such `results` for a set, which names its logs from `folder`, or not at all. */
json_t *test_runs_within(const json_t *results, const char *folder);
