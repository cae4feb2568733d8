/* Which kind of CI runner takes each platform's jobs. */
#pragma once

#include "steps/project.h"

/*
 * A map from platform to label. Each setting is PLATFORM=LABEL, or a LABEL for every platform that
 * has none. Those `given` with `option` win over the `stored` ones, which may be NULL.
 */
struct text_map *runners_read(const struct project *project, const GPtrArray *stored,
			      struct location where, const char *option, const char *const *given,
			      GError **error);
