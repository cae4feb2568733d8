/* DSSE envelopes around in-toto statements. */
#pragma once

#include "channel/sign/key.h"

/* One line of JSON. */
char *dsse_seal(const char *statement, const struct sign_key *key, GError **error);

/* The statement's bytes, if any of the envelope's signatures is by `key`. */
GBytes *dsse_open(const char *text, size_t size, const struct sign_key *key, GError **error);
