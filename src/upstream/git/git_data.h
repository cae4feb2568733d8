/* A checkout's .git, which may be a folder, a link, or a file that names a folder elsewhere. */
#pragma once

#include "base/fs.h"

/*
 * Replaces `to` by a .git folder with the state of `from`, through which git changes nothing of the
 * original. It has no reflogs, so that its own tell what was done in the copy, and no submodule's
 * data: each has a .git to copy. A `from` that leads to no folder is copied as it is.
 */
bool git_data_copy(const struct walk_entry *from, const char *to, GError **error);
