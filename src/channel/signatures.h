/* The signed statements that go with packages. They lie beside them, or else with the ledger. */
#pragma once

#include "channel/delivery.h"
#include "channel/sign/key.h"

/* The key, in the channel's records, of the statement about "SUBDIR/FILE" on a label. */
char *signature_key(const struct channel *channel, const char *label, const char *path);

bool signatures_write(const struct delivery *delivery, const struct sign_key *key, GError **error);

/* Copies those that the set has on another label. An adopted tie keeps its own, if any. */
bool signatures_copy(const struct delivery *delivery, const char *from_label, GError **error);
bool signatures_remove(const struct delivery *delivery, GError **error);
