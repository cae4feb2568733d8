/* The built-in installer: puts packages into a prefix as a conda client would, without solving. */
#pragma once

#include "util/json.h"

struct install_item {
	const char *path;     /* a package file, or the folder that one was extracted to */
	const json_t *record; /* more for conda-meta, such as "url" and "sha256"; may be NULL */
};

enum install_flags {
	/* Link to an extracted folder's files. Faster, but an edit in the prefix reaches them. */
	INSTALL_HARD_LINKS = 1 << 0,
};

/*
 * Replaces prefix placeholders, places noarch Python packages for the Python that is among the
 * items or in the prefix, writes entry points and conda-meta, and last runs the post-link
 * scripts, dependencies first. `prefix` is absolute, and is created if need be.
 */
bool install_packages(const char *prefix, const struct install_item *items, size_t count,
		      enum install_flags flags, GError **error);
