/* A package's signed SLSA provenance: an in-toto statement in a DSSE envelope. */
#pragma once

#include "channel/sign/key.h"

/* DSSE envelopes around in-toto statements. */

/* One line of JSON. */
char *dsse_seal(const char *statement, const struct sign_key *key, GError **error);

/* The statement's bytes, if any of the envelope's signatures is by `key`. */
GBytes *dsse_open(const char *text, size_t size, const struct sign_key *key, GError **error);

/* An envelope lies beside its package, under the package's file name and this suffix. */
#define ATTESTATION_SUFFIX ".intoto.jsonl"
#define ATTESTATION_MAX_BYTES (1 << 20)

/* What is said of one package. */
struct attestation {
	const char *file_name; /* without the subdir */
	const char *sha256;
	const GPtrArray *sources; /* of struct provenance_source; NULL for none */
	const char *set_id;       /* may be NULL */
};

/* The envelope as one line of JSON. The same facts and key always give the same bytes. */
char *attestation_sign(const struct attestation *facts, const struct sign_key *key, GError **error);

/*
 * Fails unless `key` signed the envelope and it speaks of this file name and hash. If
 * `facts->sources` is not NULL, it must also name exactly those commits.
 */
bool attestation_verify(const char *envelope, size_t size, const struct attestation *facts,
			const struct sign_key *key, GError **error);
