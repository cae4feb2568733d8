/* The signed statements that go with packages. They lie beside them, or else with the ledger. */
#pragma once

#include "channel/delivery.h"
#include "channel/sign/key.h"

/* The key, in the channel's records, of the statement about "SUBDIR/FILE" on a label. */
char *signature_key(const struct channel *channel, const char *label, const char *path);

/* Signs each package, or without a key stores the `signature` that it came with, if any. An
 * adopted tie then keeps its own. */
bool signatures_write(const struct delivery *delivery, const struct sign_key *key, GError **error);

/* Gives each package the `signature` that it has in the delivery's channel, if any. */
bool signatures_read(const struct delivery *delivery, GError **error);
bool signatures_remove(const struct delivery *delivery, GError **error);
