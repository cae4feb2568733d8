/* Small files of the cache that hold their own checksum, so that a damaged one reads as absent. */
#pragma once

#include "base/json.h"

/* The text that sealed_write stored under this name, or NULL. */
char *sealed_read(const char *path);

/* Replaces whatever has the name, even a folder. */
bool sealed_write(const char *path, const char *text, GError **error);

/* The same for a JSON value. */
json_t *sealed_read_json(const char *path);
bool sealed_write_json(const char *path, const json_t *value, GError **error);
