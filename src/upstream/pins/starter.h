/* A new project that builds as it stands. */
#pragma once

#include "base/fs.h"

/*
 * Writes a VERSIONS that pins `url`, and a recipe, into `folder`. A NULL `url` creates a repository
 * to practise on. Returns the relative paths as a string list. If one of them exists already, that
 * is ERR_INVALID. A failure leaves nothing behind.
 */
GPtrArray *starter_write(const char *folder, const char *url, bool dry_run, GError **error);
