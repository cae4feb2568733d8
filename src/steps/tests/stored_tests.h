/* An output's tests as its package stores them, so that the package alone can run them. */
#pragma once

#include "recipe/output/output.h"

#define STORED_TESTS_PATH "info/tests/tests.yaml"
#define STORED_VARIANT_PATH "info/hash_input.json" /* its keys are variables of the tests */
#define STORED_PROGRAMS_FOLDER "info/test"         /* as conda-build has it */
#define STORED_PROGRAM_NEEDS "test_time_dependencies.json"

/* The text of STORED_TESTS_PATH. ERR_INVALID for a missing script: call it before any step runs. */
char *stored_tests_yaml(const struct output *output, GError **error);

/* The files of STORED_PROGRAMS_FOLDER that follow from that text: their paths and their texts. */
struct text_map *stored_tests_programs(const char *yaml);

/*
 * Copies the files that the tests ask for, from the recipe's folder and from `work_dir` as the
 * script left it, to below `root`. Returns their paths within `root`, which are also their paths in
 * the package (etc/conda/test-files/NAME/INDEX/... or info/test/...), as a sorted string list. The
 * folders in `ignored`, which are resolved paths, are not searched.
 */
GPtrArray *stored_tests_copy_files(const struct output *output, const char *work_dir,
				   const char *root, const char *const *ignored, GError **error);

/* Adds a warning for each of the tests' patterns that matches none of that list. */
void stored_tests_check_patterns(const struct output *output, const GPtrArray *paths,
				 GPtrArray *warnings);

/* What decides that list, besides the files themselves: for the step's cache key. */
json_t *stored_tests_files_identity(const struct output *output);

/* The absolute paths of the script files that the tests name, as a string list. */
GPtrArray *stored_tests_script_files(const struct output *output, GError **error);
