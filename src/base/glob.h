/* The globs of recipes: `*`, `**`, `?`, `[a-z]`, `[!a-z]`, `{a,b}` and `\`. */
#pragma once

#include "base/error.h"

/* `*` crosses `/`, and a pattern that matches a folder, as `.` does, matches all beneath it. */
bool glob_matches(const char *pattern, const char *path);

/* The other styles have no braces and no `\`. */
enum glob_style {
	GLOB_RECIPE, /* as glob_matches */
	GLOB_WHOLE,  /* `*` crosses `/`, and the whole path must match */
	/*
	 * A wildcard matches neither `/` nor a leading dot, and `**` is any number of folders. Only
	 * a folder that is spelled out matches all beneath it.
	 */
	GLOB_SHELL,
	GLOB_COPY, /* what `cp -r` takes: like GLOB_SHELL, with all beneath any folder that matches
		    */
};

bool glob_matches_as(enum glob_style style, const char *pattern, const char *path);

/* Two string lists of patterns. Either may be NULL. */
struct globs {
	const GPtrArray *include, *exclude;
	enum glob_style style;
};

/* True if a pattern includes the path and none excludes it. */
bool globs_match(struct globs globs, const char *path);

/* Like globs_match, but where there is no pattern to include, all that is not excluded is. */
bool globs_select(struct globs globs, const char *path);

/* For one who owns the two lists. */
void globs_clear(struct globs *globs);
