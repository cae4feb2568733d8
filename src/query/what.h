/* WHAT: a package, named in any of the ways that people have it at hand. */
#pragma once

#include "conda/match_spec.h"

#define LIST_BUILDS_HINT "`pkgtool which-commit --commit %s` lists a commit's builds"

/* One way to take the text. `gcc_linux-64` may be a name, or version 64 of gcc_linux. */
struct reading {
	char *name;
	char *version;           /* NULL for any, or if `spec` has a range */
	bool partial;            /* more components may follow `version` */
	char *build;             /* NULL for any */
	struct match_spec *spec; /* NULL unless it was written as one */
};

enum what_kind {
	WHAT_ANY, /* in a channel, that is wheels only if no conda package matches */
	WHAT_CONDA,
	WHAT_WHEEL,
};

typedef struct what {
	enum what_kind kind;
	char *text;          /* without credentials, for messages */
	char *location;      /* of a package file, its extracted folder or its URL; or NULL */
	char *prefix;        /* the environment of the installed file that it names, or NULL */
	GPtrArray *readings; /* struct reading, the likeliest first; empty with a location */
} What;

/* Text that names no package at all is ERR_INVALID. */
struct what *what_parse(const char *text, GError **error);
void what_free(struct what *what);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(What, what_free)

/* What the file name in a wheel's location says, or NULL if WHAT has no such location. */
struct what *what_by_wheel_name(const struct what *what);

/* The reading that matches, or NULL. A NULL `version` or `build` matches anything. */
const struct reading *what_matches(const struct what *what, const char *name, const char *version,
				   const char *build);

/* The same for a wheel or for a section of VERSIONS, where `-`, `_` and `.` in a name are alike. */
const struct reading *what_matches_wheel(const struct what *what, const char *name,
					 const char *version, const char *build);

/* True if the reading spells out all of `version`. */
bool reading_is_whole(const struct reading *reading, const char *version);

/* True if `version` is only a dev, rc or post build of what the reading spells out. */
bool reading_is_extended_by(const struct reading *reading, const char *version);

/* The package names, as a string list. */
GPtrArray *what_names(const struct what *what);
