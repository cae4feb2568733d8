/*
 * The names of a meta.yaml's templates whose values only a run knows, such as PREFIX. Each renders
 * as a marker, which YAML takes for plain text wherever it stands.
 */
#pragma once

#include "base/json.h"

/* It ends with NULL. */
extern const char *const meta_late_names[];

/* The path with PREFIX's marker and the rest spelled out, in place of SP_DIR's and its like. */
char *meta_path_from_prefix(const char *path, const json_t *variant);
