/* What pkgtool and its caller write into a checkout, which is never an input of a build. */
#pragma once

#include "steps/options.h"
#include "upstream/pins/versions_file.h"

/* Held while a build writes to an output directory, and left as its mark. */
#define OUTPUT_DIR_LOCK ".build.lock"

/* A CI job's output directory lies within the plan's, and its name starts with this. */
#define PARTITION_FOLDER_PREFIX "share-"

/*
 * A string list of resolved paths: the output directories, caches and channels, the build root, the
 * files that our output is redirected to, and the saved plans in the working directory.
 * `destination`, `summary` and `versions` may be NULL.
 */
GPtrArray *own_paths_find(const struct build_options *options, const char *destination,
			  const char *summary, const struct versions_file *versions);

/* True for a channel, an output directory, a conda environment, a bare repository or a cache. */
bool folder_is_generated(const char *path);
