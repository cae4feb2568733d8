/* The identity of the compilers on PATH, for the cache key of a step that brings none. */
#pragma once

#include "base/text_map.h"

/* Each program, with a text that changes when it is replaced. It starts no process. The cross
 * compilers for `foreign_platform`, which may be NULL, are among them. */
struct text_map *system_compiler_identity(const char *foreign_platform);

/* The folder of the user's rustup toolchains, or NULL if there is none. */
char *system_rustup_home(void);
