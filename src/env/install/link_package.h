/* One extracted package on its way into a prefix: the installer's inner step. */
#pragma once

#include "base/fs.h"
#include "conda/prefix.h"

/* Replaces the prefix that a file was built in by the one that it is installed in. */

struct replacement {
	const char *placeholder; /* not empty */
	const char *prefix;
	bool binary; /* keep every offset, by padding each changed string with NULs */
};

/*
 * Copies `from` to `to` in bounded memory. A script whose `#!` line would not work in the new
 * prefix is made to use env. `path` is for errors.
 */
bool placeholder_copy(int from, int to, const struct replacement *replacement, const char *path,
		      GError **error);

enum link_method {
	LINK_BY_COPY,
	LINK_BY_HARD_LINK, /* files that cannot be linked are copied */
	LINK_BY_MOVE,      /* the folder is ours to use up */
};

struct extracted_package {
	const char *origin; /* for errors */
	char *folder;
	enum link_method method;
	struct package_record *index;
	GPtrArray *paths;        /* of struct package_path */
	GPtrArray *entry_points; /* string list */
};

/*
 * Puts the package's files and entry points into the prefix, and returns the struct package_path of
 * each. `python` may be NULL, unless the package is noarch: python.
 */
GPtrArray *link_package(const struct extracted_package *package, const char *prefix,
			const struct prefix_python *python, GError **error);
