/* The identity of the compilers on PATH, for the cache key of a step that brings none. */
#pragma once

#include "base/json.h"

/* {PROGRAM: text that changes when it is replaced}. It starts no process. */
json_t *system_compiler_identity(void);

/* The folder of the user's rustup toolchains, or NULL if there is none. */
char *system_rustup_home(void);
