/* The variables that scripts see. */
#pragma once

#include "base/text_map.h"
#include "recipe/output/output.h"

/* Absolute paths. A script's wrapper files are written into `build_dir`. */
struct script_folders {
	const char *build_dir, *work, *prefix, *build_prefix;
};

/* Where and how a script runs. */
struct script_place {
	struct script_folders folders;
	unsigned cpu_count; /* the step's part of the cores; $CPU_COUNT wins, and 0 means all */
	int64_t source_date_epoch;
};

/* What the variables of builds and tests follow from. */
struct script_subject {
	const char *name, *version, *build_string, *subdir;
	int64_t build_number;
	const char *host_platform, *build_platform;
	const struct text_map *variant;
	const struct script *script;
};

/* The few of ours that a script keeps: PATH, certificates, proxies and the like. */
struct text_map *variables_inherited(void);

/* Those of them that name a file or folder which a script reads. It ends with NULL. */
extern const char *const variables_naming_files[];

/* For a test, once its prefix is installed. */
struct text_map *variables_of_test(const struct script_subject *subject,
				   const struct script_place *place);

/* For a build, likewise. */
struct text_map *variables_of_build(const struct output *output, const struct script *script,
				    const struct script_place *place);
