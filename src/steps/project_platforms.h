/* Which platforms a set is for. */
#pragma once

#include "steps/options.h"
#include "upstream/pins/versions_file.h"

/*
 * Fills two sorted string lists: all the platforms, and the `targets` among them, which are to be
 * rendered. The others are left to another builder. Both stay empty if neither the options nor
 * `versions`, which may be NULL, name any.
 */
bool project_platforms_choose(const struct build_options *options,
			      const struct versions_file *versions, GPtrArray *platforms,
			      GPtrArray *targets, GError **error);

/* ERR_INVALID unless the value of --only-platform, which may be NULL, is among the `targets`. */
bool project_platforms_check_only(const char *only, const GPtrArray *targets, GError **error);
