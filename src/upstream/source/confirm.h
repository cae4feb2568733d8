/* The check, after a script, that its work directory holds the commits that are to be recorded. */
#pragma once

#include "upstream/source/followed.h"

/*
 * `sources` are all that were put in `work_dir`, and `followed` their sources_followed. Fails if a
 * source's checkout or pin file was moved to another commit, or if any other checkout there is of a
 * recorded repository but at no recorded commit.
 */
bool sources_confirm(const struct versions_file *versions, const GPtrArray *sources,
		     const GPtrArray *followed, const char *work_dir, GError **error);
