/* A test in conda-build's form: programs such as run_test.py, among the files of info/test. */
#pragma once

#include "env/variables.h"

struct test_case;

/* A package's programs as the list of a tests.yaml, which may be empty. */
json_t *test_programs_read(const char *package, GError **error);

/* The shell text that runs them in turn. Their interpreters are added to `specs`, a string list. */
char *test_programs_script(const struct text_map *programs, GPtrArray *specs);

/*
 * Fills the work folder from `package`, a file or its folder, and writes the programs there.
 * `variables` gets SRC_DIR and RECIPE_DIR, and gives the markers their values.
 */
bool test_programs_place(const struct test_case *test, const char *package,
			 const struct script_folders *folders, struct text_map *variables,
			 GError **error);
