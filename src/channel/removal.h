/* Taking sets off a label, while sparing what other sets need and what is not ours. */
#pragma once

#include "channel/ledger.h"

/* Fails, changing nothing, if the sets (a string list of ids) could not be unlisted. */
bool removal_check(const struct channel *channel, const struct ledger *ledger, const char *label,
		   const GPtrArray *ids, GError **error);

/* The ledger must already say that the sets are on their way out. The caller holds its lock. */
bool removal_unlist(const struct channel *channel, const char *label, const GPtrArray *ids,
		    GError **error);

/* Deletes the packages, signatures, logs and metrics of sets that have been unlisted. */
bool removal_erase(const struct channel *channel, const char *label, const GPtrArray *ids,
		   GError **error);
