/* MessagePack, read into JSON values and written from them. Binary values are hex strings there. */
#pragma once

#include "base/json.h"

/* NULL unless `packed`, which is untrusted, is one value that JSON can hold and that would not
 * swell in memory. An extension type becomes null. */
json_t *json_from_msgpack(GBytes *packed);

/* Keys are sorted. An MD5 or SHA-256 at any depth below one of `hash_keys` is written as binary. */
GBytes *json_to_msgpack(const json_t *value, const char *const *hash_keys);
