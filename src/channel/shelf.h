/* What one command has learnt about a store's package files, so that it reads each only once. */
#pragma once

#include "channel/listing.h"
#include "channel/set.h"

typedef struct shelf Shelf;

struct shelf *shelf_new(void);
void shelf_free(struct shelf *shelf);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Shelf, shelf_free)

/* Takes the records of a set that has been uploaded to a label, but for its ties. */
void shelf_add_set(struct shelf *shelf, const struct channel *channel, const char *label,
		   const struct set *set);

/*
 * Reads those of `files` (a string list) that are not known yet. An absent file is no error. A
 * damaged one is ERR_INVALID if `strict`, and otherwise a warning.
 */
bool shelf_read(struct shelf *shelf, const struct listing *listing, const GPtrArray *files,
		bool strict, GError **error);

/* Borrowed: the file's record for an index, or NULL if none has been read. */
const struct package_record *shelf_record(const struct shelf *shelf, const struct listing *listing,
					  const char *file);

/* Borrowed: its entry in run_exports.json, likewise. */
const struct package_record *shelf_run_exports(const struct shelf *shelf,
					       const struct listing *listing, const char *file);

/* A tie can be deleted and come back with other bytes, so its record holds for one revision. */
void shelf_forget_ties(struct shelf *shelf);

/*
 * The package files that lay in a subdir, as a sorted string list, or NULL. They must have been
 * listed before the ledger was read: only then does the ledger know each that a publisher put
 * there.
 */
const GPtrArray *shelf_files(const struct shelf *shelf, const struct listing *listing);
void shelf_set_files(struct shelf *shelf, const struct listing *listing, GPtrArray *files);
