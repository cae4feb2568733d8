/* A tie follows from its name and commit, so a package can be tested without its channel's copy. */
#pragma once

#include "env/solver/environment.h"

/* Writes into `folder` the ties that `record` depends on. Returns a list of local_package. */
GPtrArray *own_ties_write(const json_t *record, const char *folder, GError **error);
