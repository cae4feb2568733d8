/* Will a payload work where it is installed? Checks of links, libraries, glibc, processors and
 * sizes. */
#pragma once

#include "pack/payload.h"
#include "recipe/output/packing.h"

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
	const struct link_packing *settings;
	const GPtrArray *depends;  /* string list: index.json's */
	const GPtrArray *exported; /* of struct received_export: those among `depends` */
	const char *host_prefix;   /* its conda-meta says who provides what; may be NULL */
	const GArray *others;      /* of struct known_package: those outside the host environment */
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

/* An error for each program, library or object file that is for another processor, unless
 * `allowed`. */
void check_processor(const struct payload *payload, const char *platform, struct globs allowed,
		     GPtrArray *findings);

/* The same for the members of a wheel. */
bool check_wheel_processor(const char *wheel, const char *platform, struct globs allowed,
			   GPtrArray *findings, GError **error);

/* In bytes; 0 for no limit. */
struct size_budget {
	uint64_t file, package;
};

/* An error for each budget that is exceeded, and a warning for each file that nears 2 GiB. */
void check_sizes(const GPtrArray *paths, uint64_t package_size, struct size_budget budget,
		 GPtrArray *findings);

/*
 * Runs a package_contents test against a list of struct package_path.
 * Each miss is an error. Provenance and test files never count against `strict`.
 */
void check_package_contents(const struct contents_test *test, const GPtrArray *paths,
			    GPtrArray *findings);
