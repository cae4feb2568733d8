/* What a package holds, gathered into one document. */
#pragma once

#include "base/json.h"

/*
 * `location` is a package file, the folder that one was extracted to, or an http(s) URL. The
 * result has "name", "version", "build", "location", "index", "paths" and "installed_size"; and,
 * where they are known, "size", "sha256", "about", "run_exports", "link" and "provenance".
 */
json_t *package_summary(const char *location, GError **error);
