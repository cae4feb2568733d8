/* Keeps secrets out of what is packed. `secrets` is a vector of NAME=value, and may be NULL. */
#pragma once

#include "base/error.h"

/* A shorter secret would be found by chance, so it is not searched for. */
#define PACKAGE_SECRET_MIN_LENGTH 6

/* How far one piece of a file must overlap the next, so that no secret lies between them. */
size_t secrets_reach(const char *const *secrets);

/* Fails if the bytes hold one. `holder` says where they are from. */
bool secrets_refuse(const char *const *secrets, const void *bytes, size_t size, const char *holder,
		    GError **error);
