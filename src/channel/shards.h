/*
 * A subdir's sharded index, which follows from its repodata.json. Clients prefer it to all others.
 * `folder` is the subdir's key with a final slash. Who writes holds the store's lock.
 */
#pragma once

#include "channel/backend/store.h"
#include "conda/repodata.h"

/* Fails if there is one that could not be kept up to date. It takes one read. */
bool shards_check(struct store *store, const char *folder, GError **error);

/*
 * Writes the shards that changed, and then swaps their index, unless that is up to date. A damaged
 * index is made again, and an absent one is started if the label's noarch has one. It does nothing
 * without a repodata.json. Shard files that no index has named for a week are removed.
 */
bool shards_refresh(struct store *store, const char *folder, GError **error);

/* The same, but it reads every shard, and so also replaces those that are missing or damaged. */
bool shards_repair(struct store *store, const char *folder, GError **error);

/* Like shards_repair, but it starts an index in any case. */
bool shards_start(struct store *store, const char *folder, GError **error);

/* Removes it. That of the label's noarch goes first, or the next change would start it again. */
bool shards_drop(struct store *store, const char *folder, GError **error);

/*
 * Adds "KEY: finding" to the string list `problems` for each way in which the shards, if there are
 * any, differ from `repodata`; and to `notes` for what could not be checked.
 */
bool shards_verify(struct backend *backend, const char *folder, const struct repodata *repodata,
		   GPtrArray *problems, GPtrArray *notes, GError **error);
