/* Ed25519 keys in PEM files. One key may be used from several threads. */
#pragma once

#include "base/fs.h"

typedef struct sign_key SignKey;

/* Anything else in the file is ERR_INVALID, with the command that makes a key. */
struct sign_key *sign_key_load_private(const char *path, GError **error);

/* Reads a public key, or takes the public half of a private one. */
struct sign_key *sign_key_load_public(const char *path, GError **error);
void sign_key_free(struct sign_key *key);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SignKey, sign_key_free)

/* The SHA-256 of the public key's DER form, in hex. */
const char *sign_key_id(const struct sign_key *key);

GBytes *sign_key_sign(const struct sign_key *key, GBytes *message, GError **error);
bool sign_key_verifies(const struct sign_key *key, GBytes *message, GBytes *signature);
