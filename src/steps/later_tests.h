/* Tests that run apart from the build, from the packages alone, and enter their results in the set.
 */
#pragma once

#include "channel/set.h"
#include "steps/options.h"

struct later_tests {
	const char *const *paths;  /* package files and output directories */
	const char *const *beside; /* output directories that only supply packages */
	const struct build_options
		*options; /* its output_dir gets the logs of files that are named */
};

struct test_report {
	char *path;
	struct package_record *record;
	enum test_outcome outcome;
	bool is_optional;    /* its failure only makes a set incomplete */
	json_t *runs;        /* see test_suite_run */
	GError *error;       /* why it failed or could not be tested; NULL for another machine's */
	bool lacks_contents; /* that is a package_contents test */
};

/*
 * Tests every package, whatever becomes of the others, and reports each failure as it happens.
 * Returns a list that owns its struct test_report elements.
 */
GPtrArray *later_tests_run(const struct later_tests *request, GError **error);

/* That of the worst failure; 3 if only optional packages failed. */
int test_reports_exit_code(const GPtrArray *reports);
