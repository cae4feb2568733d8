/* Putting in place the files of a set that the ledger has admitted. Only its publisher has them. */
#pragma once

#include "channel/delivery.h"
#include "channel/sign/key.h"

struct supply {
	struct delivery delivery;
	const struct sign_key *key;         /* may be NULL */
	const struct text_map *attachments; /* see attachments_find */
};

/* Uploads and signs. A failure says what clients can see of the set. */
bool supply_packages(const struct supply *supply, GError **error);

/*
 * The same with the logs, once no delete can hit the files any more, and then notes in the ledger
 * that they are there. It replaces *ledger, which has the decision, with a later reading.
 */
bool supply_set(const struct supply *supply, struct ledger **ledger, GError **error);

/* Tells the user, after an error that is already set, that a rerun goes on from here. */
bool fail_unfinished(GError **error);

/* The same once the files are in place. It looks again at what clients can see, and says so. */
bool fail_after_supply(const struct supply *supply, GError **error);
