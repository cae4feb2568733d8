/* The built-in installer: puts packages into a prefix as a conda client would, without solving. */
#pragma once

#include "conda/record.h"
#include "run/supervisor/supervise.h"

struct install_item {
	const char *path; /* a package file, or the folder that one was extracted to */
	const struct package_record *record; /* what its channel says of it; may be NULL */
};

struct install_options {
	/* Link to an extracted folder's files. Faster, but an edit in the prefix reaches them. */
	bool hard_links;
	struct run_settings run; /* for link scripts */
};

/*
 * Replaces prefix placeholders, places noarch Python packages for the Python that is among the
 * items or in the prefix, writes entry points and conda-meta, and last runs the post-link
 * scripts, dependencies first. `prefix` is absolute, and is created if need be. `options` may be
 * NULL.
 */
bool install_packages(const char *prefix, const struct install_item *items, size_t count,
		      const struct install_options *options, GError **error);

/* True if installing the package `name`, which is extracted in `folder`, would run a script. */
bool install_runs_script(const char *folder, const char *name);
