/* Independent pieces of work on several threads. */
#pragma once

#include "base/fs.h"

/* The cores that this process may run on. */
unsigned parallel_cores(void);

typedef bool (*parallel_work)(size_t index, void *data, GError **error);

/*
 * Calls `work` for each index below `count` on up to `threads` threads, the caller's included
 * (0 means one per core). After a failure no new index starts, and the first error is returned.
 */
bool parallel_for(size_t count, unsigned threads, parallel_work work, void *data, GError **error);
