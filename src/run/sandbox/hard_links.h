/* A write through a hard link reaches the file's other names, whatever is mounted where. */
#pragma once

#include "base/error.h"

/*
 * Replaces each file below `folder` that also has a name outside it with a copy: an environment's
 * files are those of the solver's cache.
 */
bool hard_links_detach(const char *folder, GError **error);
