/*
 * Deleting the files of pruned sets. Where there is no lock, a delete can arrive at any later time,
 * so it goes out under a lease: the ledger names a deadline, and the store refuses what is late.
 */
#pragma once

#include "channel/delivery.h"

/*
 * Takes a lease of about `seconds` on the entries (of `ledger`), and sets *deadline, which stays 0
 * where there is a lock. ERR_CONFLICT if the ledger has changed since it was read.
 */
bool erasure_take_lease(const struct channel *channel, const struct ledger *ledger,
			const GPtrArray *entries, int seconds, int64_t *deadline, GError **error);

/*
 * Deletes the packages, signatures, logs and metrics of `entries`, which the round has unlisted,
 * and adds each entry that is done to `erased`. ERR_BUSY once the deadline has passed.
 */
bool erasure_run(const struct round *round, const GPtrArray *entries, int64_t deadline,
		 GPtrArray *erased, GError **error);

/* The latest deadline under which a delete may hit a file, or one of a set's on a label, or 0. */
int64_t erasure_deadline_of(const struct holding *holding);
int64_t erasure_last_deadline(const struct channel *channel, const struct ledger *ledger,
			      const char *label, const struct set *set);

/* Returns once the store refuses every delete that has this deadline. */
bool erasure_outlast(const struct channel *channel, int64_t deadline, GError **error);
