/* pkgtool's own settings for an output, from the recipe's extra.pkgtool. */
#pragma once

#include "recipe/output/output.h"

#define MOST_TEST_RETRIES 100

/* A limit of 0 is none. */
struct output_settings {
	bool optional;
	bool network; /* the script may use the network in a sandbox */
	int test_retries;
	uint64_t memory_limit;
	double timeout_s;
	uint64_t max_file_size, max_package_size;
	const json_t *foreign_files; /* patterns, borrowed from the recipe; may be NULL */
};

/* An unknown key or a bad value is ERR_INVALID at its place in the recipe. */
bool output_settings_read(const struct output *output, struct output_settings *settings,
			  GError **error);
