/* The check, after a script, that its work directory holds the commits that are to be recorded. */
#pragma once

#include "upstream/source/followed.h"

/* Call it before the script: notes the state of each checkout, in a file beside `work_dir`. */
bool sources_note_checkouts(const GPtrArray *sources, const char *work_dir, GError **error);

/*
 * `sources` are all that were put in `work_dir`, and `followed` their sources_followed. Fails if
 * the script moved a source's checkout or pin file to another commit, or left any other checkout of
 * a recorded repository at no recorded commit. It searches the string list `folders`.
 */
bool sources_confirm(const struct versions_file *versions, const GPtrArray *sources,
		     const GPtrArray *followed, const char *work_dir, const GPtrArray *folders,
		     GError **error);
