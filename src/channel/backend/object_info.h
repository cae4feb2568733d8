/* What a server says of a stored file, as the back ends report it. */
#pragma once

#include "base/http/http.h"
#include "channel/backend/backend.h"

/* A `sha256` that is NULL or not a hash is left out. */
struct object_info object_info_of(uint64_t size, const char *sha256);

/* From the reply to a HEAD, which may have the hash in the header `sha256_header`. */
bool object_info_from_head(const struct http_reply *reply, const char *sha256_header,
			   struct object_info *info, GError **error);
