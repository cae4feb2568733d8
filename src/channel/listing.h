/* The index of one subdir of one label: what a channel lists. */
#pragma once

#include "channel/channel.h"
#include "conda/repodata.h"

struct listing {
	const struct channel *channel;
	const char *label, *subdir;
};

/* The subdir's key, with a final slash. */
char *listing_folder(const struct listing *listing);

/* The key of a file in it. */
char *listing_key(const struct listing *listing, const char *name);

/* repodata.json as it is, with a version for listing_swap. Both are NULL if it is absent. */
bool listing_read_text(const struct listing *listing, GBytes **text, char **version,
		       GError **error);

/* Parses text from the file `name` in the subdir. */
struct repodata *listing_parse(const struct listing *listing, GBytes *text, const char *name,
			       GError **error);

/* An absent index gives an empty one. */
struct repodata *listing_read(const struct listing *listing, GError **error);

/* The same, but from repodata.json.zst if there is one, which is what clients do. */
struct repodata *listing_read_as_client(const struct listing *listing, GError **error);

/* Makes its change to the index. It is called again, on a newer one, if another writer won. */
typedef bool (*listing_editor)(struct repodata *repodata, void *data, GError **error);

/*
 * Swaps in the changed index, creating it if need be, then refreshes its copies. Only for a store,
 * whose lock the caller holds.
 */
bool listing_update(const struct listing *listing, listing_editor edit, void *data, GError **error);

/* The same for the subdir's run_exports.json, which has an index's outline, if there is one. */
bool listing_update_run_exports(const struct listing *listing, listing_editor edit, void *data,
				GError **error);

/* Writes the index alone. ERR_CONFLICT unless it still has `version`, or for NULL is still absent.
 */
bool listing_swap(const struct listing *listing, const struct repodata *repodata,
		  const char *version, GError **error);

/* Brings the files that are derived from the index up to date with it. */
bool listing_refresh_copies(const struct listing *listing, GError **error);
