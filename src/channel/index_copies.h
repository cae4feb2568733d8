/* The files that other indexers derive from repodata.json. A stale one would hide a change. */
#pragma once

#include "channel/backend/backend.h"
#include "channel/backend/store.h"

/* `folder` is a subdir's key with a final slash: "label/nightly/linux-64/". */

/* Brings those copies that exist up to date with repodata.json, and does shards_refresh. */
bool index_copies_refresh(struct store *store, const char *folder, GError **error);

/* The same for the .zst and .bz2 copies of any one file. */
bool index_compressed_refresh(struct store *store, const char *folder, const char *name,
			      GError **error);

/* The text of a compressed copy, named by its suffix. *text is NULL if there is no such copy. */
bool index_copy_read(struct backend *backend, const char *folder, const char *suffix, GBytes **text,
		     GError **error);
