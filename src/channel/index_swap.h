/* Bringing the indexes of one label of a store into line with the ledger. */
#pragma once

#include "channel/delivery.h"

/* A delivery method's `align`. */
bool index_swap_all(struct round *round, GError **error);
