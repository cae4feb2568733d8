/* Conda's platform names, such as linux-64. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

/* Every known name, "noarch" included, ending with NULL. */
extern const char *const platform_names[];

/* The platform that this program runs on. */
const char *platform_native(void);
bool platform_is_known(const char *name);

/* Whether the part before the dash is `os`: "linux", "osx", "win", or the family "unix". */
bool platform_is(const char *platform, const char *os);

/* "x86_64" for linux-64, "arm64" for osx-arm64, and "" for noarch. */
const char *platform_arch(const char *platform);

/* ".so", ".dylib" or ".dll". */
const char *platform_library_suffix(const char *platform);

/* Whether pkgtool can build for `target` on a machine of that platform, natively or across. */
bool platform_can_build(const char *machine, const char *target);

/* ERR_INVALID unless `name` is a platform that packages can be built for, which noarch is not. */
bool platform_check(const char *name, GError **error);
