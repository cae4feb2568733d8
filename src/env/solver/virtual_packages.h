/* The virtual packages that we can judge without a solver: __unix, __linux and __glibc. */
#pragma once

#include "conda/match_spec.h"

bool virtual_package_known(const char *name);

/* False also for a name that we do not know. */
bool virtual_package_matches(const struct match_spec *spec);

/* What a solver would see of this machine, $CONDA_OVERRIDE_* included. */
struct text_map *virtual_packages_identity(void);
