/* Digests, as lower-case hex that the caller frees. */
#pragma once

#include <stdint.h>

#include "base/fs.h"

/* The strongest first. */
enum hash_kind {
	HASH_SHA512,
	HASH_SHA384,
	HASH_SHA256,
	HASH_SHA224,
	HASH_SHA1,
	HASH_MD5,
};
#define HASH_KINDS (HASH_MD5 + 1)

/* "sha256" and 64. */
const char *hash_name(enum hash_kind kind);
size_t hash_digits(enum hash_kind kind);

typedef struct hasher Hasher;

struct hasher *hasher_new(enum hash_kind kind);
void hasher_add(struct hasher *hasher, const void *data, size_t size);

/* Adds a string and its terminator, so that neighbouring fields cannot run together. */
void hasher_add_field(struct hasher *hasher, const char *text);

/* The digest so far. The hasher then starts afresh. */
char *hasher_finish(struct hasher *hasher);
/* The same in base64. */
char *hasher_finish_base64(struct hasher *hasher);
void hasher_free(struct hasher *hasher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Hasher, hasher_free)

char *hash_to_hex(const unsigned char *bytes, size_t size);
char *hash_bytes(enum hash_kind kind, const void *data, size_t size);
char *hash_text(enum hash_kind kind, const char *text);
char *hash_file(enum hash_kind kind, const char *path, GError **error);

/* What a channel's index says of a file. */
struct file_digests {
	char sha256[65];
	char md5[33];
	uint64_t size;
};

bool hash_file_digests(const char *path, struct file_digests *digests, GError **error);
