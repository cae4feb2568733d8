/* The variants that a series loses with a new set. No gate stops that. */
#pragma once

#include "channel/ledger.h"

/* Warns of the variants that the series had and a set which is new to the label lacks. */
void lost_variants_report(const struct ledger *ledger, const struct set *set, const char *label);
