/* How large the cache is, and trimming it. Each child of one of its areas is one item. */
#pragma once

#include <stdint.h>

#include "base/json.h"
#include "base/lock.h"

#define STEP_CACHE_AREA "steps"
#define LAST_RUN_AREA "last-runs"

#define CACHE_DEFAULT_CAP (20ULL << 30)

/* $PKGTOOL_CACHE_MAX_SIZE, else the default. */
bool cache_cap(uint64_t *bytes, GError **error);

/* While a build holds this, only finished steps are trimmed. NULL if the cache is unusable. */
struct lock *cache_mark_in_use(void);

/* Removes an item so that nobody sees half of it. */
bool cache_discard(const char *path, GError **error);

/*
 * Removes items, least recently used first, until `cap` holds. Returns {"path", "bytes", "areas":
 * {NAME: {"bytes", "items"}}, "removed_bytes", "removed_items"}, as they are afterwards.
 */
json_t *cache_trim(uint64_t cap, bool dry_run, GError **error);

/* Trims to the cap after a build. A fault is only a warning. */
void cache_keep_under_cap(void);
