/* Reading and changing keys, built on a back end's own operations. */
#pragma once

#include "channel/backend/backend.h"

/* How many requests to have under way at once. */
#define STORE_PARALLEL_REQUESTS 4

/* The key's place, for messages. */
char *store_name(const struct backend *backend, const char *key);

/* *content is NULL if the key is absent. */
bool store_read_optional(struct backend *backend, const char *key, size_t limit, GBytes **content,
			 GError **error);
bool store_has(struct backend *store, const char *key, bool *present, GError **error);

/* Leaves *lock NULL for a store that has no lock and relies on conditional writes. */
bool store_lock(struct backend *store, struct lock **lock, GError **error);

/*
 * Given the key's content, or NULL if it is absent, sets *replacement or leaves it NULL for no
 * change. It is called again whenever someone else wrote first.
 */
typedef bool (*store_editor)(GBytes *content, GBytes **replacement, void *data, GError **error);

/* Changes a key without losing anyone else's change. The caller holds the store's lock. */
bool store_update(struct backend *store, const char *key, size_t limit, store_editor edit,
		  void *data, GError **error);

/* Removes every key below `folder`, which ends in a slash. */
bool store_remove_folder(struct backend *store, const char *folder, GError **error);
