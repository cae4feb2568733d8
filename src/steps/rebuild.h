/* Building a package again from what it records, to see whether the same bytes come out. */
#pragma once

#include "base/json.h"
#include "conda/provenance.h"
#include "recipe/output/output.h"
#include "steps/options.h"

/* Pointing a restored output's sources at what its package was built from. */

struct rebuild_origin {
	const char *recipe_folder; /* as the user named it; NULL looks in the working directory */
	const struct provenance *provenance; /* the package's */
	const char *scratch;                 /* takes checkouts, and outlives the rebuild */
};

/* Changes the sources of a recipe that no other output shares. `finalized` is their record. */
bool rebuild_fix_sources(const struct output *output, const json_t *finalized,
			 const struct rebuild_origin *origin, GError **error);

/* How two trees of files differ. */

/* [{"path", "change"}], where a change is "changed", "added" or "removed". Times do not count. */
json_t *trees_compare(const char *before, const char *after, GError **error);

struct rebuild_request {
	const char *package;
	const char *recipe_folder;    /* what relative sources are taken from; may be NULL */
	struct build_options options; /* an output_dir of NULL keeps nothing */
};

/*
 * {"identical", "sha256", "rebuilt_sha256", "differences": [{"path", "change"}]}, where a change is
 * "changed", "added" or "removed".
 */
json_t *rebuild_package(const struct rebuild_request *request, GError **error);
