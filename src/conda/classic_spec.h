/* Match specs as conda-build reads and writes them: `name version build`, where 1.2 means 1.2.*. */
#pragma once

#include <glib.h>

/* `name 1.2` as `name 1.2.*`. Any other text stays as it is. */
char *classic_spec_widen(const char *text);

/*
 * A string list as an index's `depends`: in three words at most, and sorted. A bare name gives way
 * to any other spec of that package, and all give way to one that names a single build.
 */
GPtrArray *classic_depends(const GPtrArray *specs);
