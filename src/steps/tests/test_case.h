/* The entries of a package's tests.yaml as scripts to run, each with what it needs installed. */
#pragma once

#include "env/solver/environment.h"
#include "recipe/output/script.h"

struct test_case {
	char *label; /* "script test 1", "python test 2 (python 3.12.*)" */
	struct script *script;
	GPtrArray *run_specs, *build_specs; /* string lists, without the package itself */
	struct environment *run, *build;    /* NULL until they are solved */
};

/* An array that owns its struct test_case elements. ERR_INVALID for a kind that we do not run. */
GPtrArray *test_cases_parse(const json_t *tests, GError **error);
