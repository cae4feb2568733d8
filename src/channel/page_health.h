/* The top of the page: when each series last succeeded, and what has failed since. */
#pragma once

#include "channel/ledger.h"

/* Takes about `room` bytes at most, and says so if it must leave something out. */
void page_write_health(GString *html, const struct ledger *ledger, size_t room);
