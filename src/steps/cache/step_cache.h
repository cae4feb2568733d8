/*
 * Finished work, stored by the digest of its inputs. An entry is a JSON value and some files. It
 * appears atomically and is checked when fetched. The cache only ever saves time, so its own
 * faults are warnings, and a miss. Thread-safe.
 */
#pragma once

#include "base/json.h"

/* Enters every key. Raise it when the same inputs would give other results. */
#define STEP_CACHE_FORMAT 1
typedef struct step_cache StepCache;

/* `remote` is a bucket or folder that other machines share, or NULL. */
struct step_cache *step_cache_open(const char *remote, GError **error);
void step_cache_close(struct step_cache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StepCache, step_cache_close)

/*
 * Sets `value` to the entry's value, or to NULL for a miss. Its files are put in `folder`, where
 * they must not be changed in place. `folder` may be NULL for an entry without files. A NULL cache
 * is always empty. Fails, and keeps the entry, if `folder` cannot take the files of a sound one.
 */
bool step_cache_take(struct step_cache *cache, const char *key, const char *folder, json_t **value,
		     GError **error);

/* The same, where such a failure may count as a miss. */
json_t *step_cache_fetch(struct step_cache *cache, const char *key, const char *folder);

/* The value that the remote cache has, or NULL. Another machine may have replaced ours there. */
json_t *step_cache_peek_remote(struct step_cache *cache, const char *key);

/*
 * Stores `value` and the files that are directly in `folder`, which may be NULL. Only an entry
 * without files replaces one that is there.
 */
void step_cache_store(struct step_cache *cache, const char *key, json_t *value, const char *folder);

/* The key of an entry: the digest of its inputs, which map a name to a digest. */
char *step_cache_key(const struct text_map *inputs);

/* Stores an entry that only says that something has worked. */
void step_cache_mark(struct step_cache *cache, const char *key);

bool step_cache_has(struct step_cache *cache, const char *key);
