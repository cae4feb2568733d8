/*
 * A git source that names a checkout by a relative path, usually the project's own. Without a rev
 * it is the checkout's HEAD, unless this run has chosen the commit of that repository's pin.
 */
#pragma once

#include "conda/source_spec.h"
#include "upstream/git/work_tree.h"
#include "upstream/pins/versions_file.h"

/* NULL for any other source, or if the path is not the root of a work tree. */
struct work_tree *own_checkout_find(const struct source_spec *spec, const char *recipe_dir);

/*
 * The pin that gives such a source its commit: one of the checkout or of its origin that a night,
 * --variant or --match has set. Of several, only one at HEAD counts. NULL for any other source.
 */
const struct pin *own_checkout_pin(const struct versions_file *versions,
				   const struct source_spec *spec, const char *recipe_dir);
