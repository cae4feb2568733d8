/* The entries of a package's tests.yaml as scripts to run, each with what it needs installed. */
#pragma once

#include "env/solver/environment.h"
#include "recipe/output/script.h"

struct test_case {
	char *label; /* "script test 1", "python test 2 (python 3.12.*)" */
	struct script *script;
	GPtrArray *run_specs, *build_specs; /* string lists, without the package itself */
	struct text_map *programs;          /* the texts that its script runs, by name; or NULL */
	bool recipe_in_parent; /* its programs find the recipe's files in $RECIPE_DIR/parent too */
	bool is_downstream;    /* it stands for the tests of the package that its run spec names */

	/* NULL until it is solved. */
	struct environment *run, *build;
	struct package_record *owner; /* the package that holds the test */
	json_t *variant;              /* the owner's; may stay NULL */
};

/* An empty array that owns its struct test_case elements. */
GPtrArray *test_cases_new(void);

/*
 * Such an array, without the tests that have nothing to run. ERR_INVALID for a kind that we do not
 * know.
 */
GPtrArray *test_cases_parse(const json_t *tests, GError **error);
GPtrArray *test_cases_read(const char *yaml, GError **error);

/* What test_suite_prepare will ask the solver for. */
struct test_request {
	GPtrArray *specs;  /* string list */
	bool with_package; /* the package's name is put before them, so they may be none */
};

/*
 * The requests of the tests in `yaml`, which is known before the script has run, without repeats.
 * The array owns its struct test_request elements.
 */
GPtrArray *test_requests(const char *yaml, GError **error);
