/* What went wrong in the output directories of a night. */
#pragma once

#include "channel/set.h"

/* A step that failed, a package whose tests did, or a directory without a finished build. */
struct fault {
	char *message; /* it names its subject, and may have several lines */
	char *log;     /* a file of this machine, or in a stored trace a name; may be NULL */
};

/* A list that owns its struct fault elements. */
GPtrArray *faults_new(void);
void faults_add(GPtrArray *faults, const char *message, const char *log);

/*
 * Adds the faults of each path that is, or should have been, an output directory. Unless `outline`
 * is NULL, it gets the series and platforms that the directories name.
 */
void faults_find(GPtrArray *faults, const char *const *paths, struct set *outline);
