/* A store holds bytes under keys: a folder or a bucket. We write its indexes ourselves. */
#pragma once

#include "base/lock.h"
#include "channel/backend/backend.h"

/* An implementation makes this the first member of its own struct. */
typedef struct store {
	struct backend backend;
	const struct store_ops *ops;
} Store;

enum write_condition {
	WRITE_ALWAYS,
	WRITE_IF_ABSENT,    /* else ERR_CONFLICT */
	WRITE_IF_UNCHANGED, /* ERR_CONFLICT unless the key still has `version` */
};

struct write_options {
	enum write_condition condition;
	const char *version; /* from `read` */
	bool immutable;      /* caches may keep it for ever; otherwise they must revalidate */
	const char *sha256;  /* of the content, for `stat` to return; may be NULL */
};

/* A write is atomic and durable. A retried one may conflict with itself. */
struct store_ops {
	bool (*write)(struct store *store, const char *key, GBytes *content,
		      const struct write_options *options, GError **error);
	bool (*upload)(struct store *store, const char *key, const char *path,
		       const struct write_options *options, struct task *task, GError **error);
	bool (*stat)(struct store *store, const char *key, struct object_info *info,
		     GError **error);
	/* An absent key is fine. */
	bool (*remove)(struct store *store, const char *key, GError **error);
	/* Every key at any depth below `folder` ("" or "a/b/"), in full, as a string list. */
	GPtrArray *(*list)(struct store *store, const char *folder, GError **error);
	/* NULL for a store that relies on conditional writes. */
	struct lock *(*lock)(struct store *store, GError **error);

	/* The rest are for a store without a lock. Times are Unix seconds on the store's clock. */

	/* Fails if the store ignores the conditions of a write. It finds that out only once. */
	bool (*probe)(struct store *store, GError **error);
	/* The time now, or a little earlier, but never later. */
	bool (*clock)(struct store *store, int64_t *now, GError **error);
	/* As `remove`, but the store itself refuses the request if it arrives after `deadline`.
	 * That is ERR_BUSY. */
	bool (*remove_by)(struct store *store, const char *key, int64_t deadline, GError **error);
};

/* The store that is a folder on this machine. `folder` is absolute, and need not exist. */
struct store *directory_open(const char *folder);

/* For a build's output directory: writes are not synced, and others write without the lock. */
void directory_use_for_output(struct store *directory);

void store_close(struct store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)

/* How many requests to have under way at once. */
#define STORE_PARALLEL_REQUESTS 4

bool store_has(struct store *store, const char *key, bool *present, GError **error);

/* Leaves *lock NULL for a store that has no lock and relies on conditional writes. */
bool store_lock(struct store *store, struct lock **lock, GError **error);

/*
 * Given the key's content, or NULL if it is absent, sets *replacement or leaves it NULL for no
 * change. It is called again whenever someone else wrote first.
 */
typedef bool (*store_editor)(GBytes *content, GBytes **replacement, void *data, GError **error);

/* Changes a key without losing anyone else's change. The caller holds the store's lock. */
bool store_update(struct store *store, const char *key, size_t limit, store_editor edit, void *data,
		  GError **error);

/* The same, to give the key this content whatever it had. Equal content is not written again. */
bool store_put(struct store *store, const char *key, size_t limit, GBytes *content, GError **error);

/* Waits a random, growing time after a lost race, and in the end gives up with ERR_BUSY. */
struct contention {
	gint64 start;
	double most_pause_s;
};
bool store_back_off(const struct store *store, const char *key, struct contention *contention,
		    GError **error);

/* `deadline` is for remove_by, or 0 for none. */
bool store_remove(struct store *store, const char *key, int64_t deadline, GError **error);

/* Removes each key of a string list, several at once. */
bool store_remove_keys(struct store *store, const GPtrArray *keys, int64_t deadline,
		       GError **error);

/* Removes every key below `folder`, which ends in a slash. */
bool store_remove_folder(struct store *store, const char *folder, GError **error);
