/* The variables that scripts see, as {NAME: value} objects. */
#pragma once

#include "env/launch.h"

/* The few of ours that a script keeps: PATH, certificates, proxies and the like. */
json_t *variables_inherited(void);

/* What the variables of builds and tests follow from. */
struct script_subject {
	const char *name, *version, *build_string, *subdir;
	int64_t build_number;
	const json_t *variant; /* may be NULL */
};

/* For a test, once options->folders.prefix is installed. */
json_t *variables_of_test(const struct script_subject *subject,
			  const struct launch_options *options);

/* For a build, likewise. */
json_t *variables_of_build(const struct output *output, const struct launch_options *options);

/* {NAME: "${NAME}"} for what only a run knows: for expanding a script that runs elsewhere. */
json_t *variables_symbolic(void);
