/* Which labels and subdirs a channel has, and which package files lie in them. */
#pragma once

#include "channel/holdings.h"
#include "channel/listing.h"

struct subdir_files {
	struct listing listing; /* it owns its strings */
	GPtrArray *files;       /* sorted string list; empty where keys cannot be listed */
};

/* The folder of a label's wheels counts as a subdir here, though it has no repodata.json. */
bool subdir_is_of_wheels(const struct subdir_files *stored);

/*
 * The struct subdir_files of each subdir on `label`, or on every label for NULL. Each label has a
 * noarch. Where keys cannot be listed, the ledger names the subdirs, or else they are those of
 * `platform`. *ledger is read after the keys, so it knows every file that a publisher put there.
 */
GPtrArray *inventory_take(const struct channel *channel, const char *label, const char *platform,
			  struct ledger **ledger, GError **error);

/* The same from the keys of a store alone, and only for conda packages. */
GPtrArray *inventory_of_store(const struct channel *channel, const char *label, GError **error);

/* The package files in one subdir of a store, as a sorted string list. */
GPtrArray *inventory_of_subdir(const struct listing *listing, GError **error);

/* True for a file that only withdrawn or unfinished sets hold, which is unlisted on purpose. */
bool inventory_is_held_back(const struct holdings *holdings, const char *subdir, const char *file);
