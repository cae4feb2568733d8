/*
 * The [followed] section of a night's copy of VERSIONS: the builds that it found of the
 * dependencies that `follow` names. It is to them what the commits there are to the pins.
 */
#pragma once

#include "conda/record.h"
#include "upstream/pins/ini.h"

/* The build of one dependency that one environment of one output takes. */
struct followed_build {
	char *output, *subdir;
	GPtrArray *variant; /* string list: each KEY=VALUE that tells it from its namesakes */
	char *environment;  /* "host", "run", or "build/PLATFORM" */
	struct package_record *package; /* its name, version, build, and SHA-256 if that is known */
};

/* A list that owns its struct followed_build elements. */
GPtrArray *followed_builds_new(void);

/* Appends a copy. */
void followed_builds_add(GPtrArray *builds, const struct followed_build *build);

/* Each build as one line of text, in a sorted string list. */
GPtrArray *followed_builds_lines(const GPtrArray *builds);

bool followed_builds_read(GPtrArray *builds, const struct ini_section *section, GError **error);

/* The text of a VERSIONS file with a section for these builds, in place of any that it had. */
char *followed_builds_write(const GPtrArray *builds, const char *text);
