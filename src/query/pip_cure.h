/* What `doctor` prescribes where the profiler is a wheel. */
#pragma once

#include "query/search_hit.h"

/* True if the tags of a channel's wheel suit this platform and the environment's Python. */
bool pip_can_install(const struct search_hit *wheel, const char *platform, const char *prefix);

/*
 * The shell line that installs just that file and what it lacks, or NULL if its channel has no URL.
 * `installed` is the environment's list of struct search_hit.
 */
char *pip_install_command(const struct search_hit *wheel, const char *prefix,
			  const GPtrArray *installed);

/* False if one of a wheel's `depends` asks for another version of the runtime. */
bool pip_accepts(const GPtrArray *depends, const struct search_hit *runtime);
