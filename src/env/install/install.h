/* The installer: puts packages into a prefix as a conda client would, without solving. */
#pragma once

#include "conda/record.h"
#include "env/install/foreign_programs.h"
#include "env/install/spares.h"
#include "run/supervisor/supervise.h"

struct install_item {
	const char *path; /* a package file, or the folder that one was extracted to */
	const struct package_record *record; /* what its channel says of it; may be NULL */
};

struct install_options {
	struct run_settings run;      /* for link scripts */
	struct spares *spares;        /* may be NULL */
	const char *role;             /* see spares_take */
	bool runs_pip;                /* a spare is then given bytecode for it */
	bool *in_doubt;               /* set if a failed link script is passed over; may be NULL */
	const char *foreign_platform; /* NULL if the packages are for this machine */
	/* Without it, a foreign package's link scripts are passed over with a warning. */
	const struct foreign_programs *foreign;
};

/*
 * Replaces prefix placeholders, places noarch Python packages for the Python that is among the
 * items, writes entry points and conda-meta, and last runs the post-link scripts, dependencies
 * first. Every file is a copy with its package's time, so no edit in the prefix reaches a cache.
 * `prefix` is absolute, and absent or empty. `options` may be NULL.
 */
bool install_packages(const char *prefix, const struct install_item *items, size_t count,
		      const struct install_options *options, GError **error);
