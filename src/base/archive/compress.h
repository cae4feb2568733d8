/* Compression of what fits in memory. Each function returns NULL if it fails. */
#pragma once

#include <glib.h>
#include <stdbool.h>

GBytes *compress_zstd(GBytes *text);
GBytes *compress_bzip2(GBytes *text);

/* Reads either, and passes plain bytes through. To unpack to more than `limit` is a failure. */
GBytes *decompress(GBytes *packed, size_t limit);

bool is_zstd(GBytes *packed);
