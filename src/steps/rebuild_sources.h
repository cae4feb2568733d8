/* Pointing a restored output's sources at what its package was built from. */
#pragma once

#include "recipe/output/output.h"

struct rebuild_origin {
	const char *recipe_folder; /* as the user named it; NULL looks in the working directory */
	const json_t *provenance;  /* the package's */
	const char *scratch;       /* takes checkouts, and outlives the rebuild */
};

/* `finalized` is the output's recorded finalized_sources. */
bool rebuild_fix_sources(const struct output *output, const json_t *finalized,
			 const struct rebuild_origin *origin, GError **error);
