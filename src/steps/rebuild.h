/* Building a package again from what it records, to see whether the same bytes come out. */
#pragma once

#include "base/json.h"
#include "conda/provenance.h"
#include "recipe/output/output.h"
#include "steps/options.h"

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
