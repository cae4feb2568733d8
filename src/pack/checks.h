/* Will a payload work where it is installed? Checks of links, libraries, glibc and sizes. */
#pragma once

#include "pack/payload.h"

struct finding {
	char *file;    /* in the package; NULL if it is about the whole */
	char *message; /* a whole sentence that names the file and the way forward */
	bool is_error; /* a warning otherwise */
};

/* A list that owns its findings. */
GPtrArray *findings_new(void);
void findings_add(GPtrArray *findings, const char *file, bool is_error, const char *format, ...)
	G_GNUC_PRINTF(4, 5);

/* A package whose files can be looked up. */
struct known_package {
	const char *name;
	const char *path; /* its file, or the folder that it was extracted to */
};

struct link_check {
	const struct payload *payload;
	const json_t *build;     /* the rendered `build` section, for dynamic_linking */
	const json_t *depends;   /* index.json's */
	const json_t *finalized; /* finalized_dependencies, for run exports; may be NULL */
	const char *host_prefix; /* its conda-meta says who provides what; may be NULL */
	const GArray *others;    /* of struct known_package: those outside the host environment */
};

/*
 * Finds links whose target, and needed libraries whose file, is in no package that this one
 * depends on, and binaries that need a newer glibc than `depends` declares. They are warnings
 * unless dynamic_linking says otherwise. False only if the checks could not be made.
 *
 * Sets `in_doubt` if something is missing that a dependency with unknown files might provide.
 */
bool check_links(const struct link_check *check, GPtrArray *findings, bool *in_doubt,
		 GError **error);

/* In bytes; 0 for no limit. */
struct size_budget {
	uint64_t file, package;
};

/* An error for each budget that is exceeded, and a warning for each file that nears 2 GiB. */
void check_sizes(const json_t *paths, uint64_t package_size, struct size_budget budget,
		 GPtrArray *findings);

/*
 * Runs the body of a rendered package_contents test against the "paths" array of paths.json.
 * Each miss is an error. Provenance and test files never count against `strict`.
 */
void check_package_contents(const json_t *test, const json_t *paths, GPtrArray *findings);
