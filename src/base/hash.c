/* OpenSSL's EVP layer loads providers and configuration on first use; these calls do not. */
#define OPENSSL_SUPPRESS_DEPRECATED

#include "base/hash.h"

#include <fcntl.h>
#include <openssl/md5.h>
#include <openssl/sha.h>
#include <unistd.h>

#include "base/cancel.h"
#include "base/fs.h"

static const struct {
	const char *name;
	size_t size;
} kinds[HASH_KINDS] = {
	[HASH_SHA512] = { "sha512", 64 }, [HASH_SHA384] = { "sha384", 48 },
	[HASH_SHA256] = { "sha256", 32 }, [HASH_SHA224] = { "sha224", 28 },
	[HASH_SHA1] = { "sha1", 20 },     [HASH_MD5] = { "md5", 16 },
};

const char *hash_name(enum hash_kind kind)
{
	return kinds[kind].name;
}

size_t hash_digits(enum hash_kind kind)
{
	return 2 * kinds[kind].size;
}

/* SHA-384 and SHA-224 differ from their longer siblings only in how they start. */
struct hasher {
	enum hash_kind kind;
	union {
		SHA512_CTX sha512;
		SHA256_CTX sha256;
		SHA_CTX sha1;
		MD5_CTX md5;
	};
};

static void restart(struct hasher *hasher)
{
	if (hasher->kind == HASH_SHA512)
		SHA512_Init(&hasher->sha512);
	else if (hasher->kind == HASH_SHA384)
		SHA384_Init(&hasher->sha512);
	else if (hasher->kind == HASH_SHA256)
		SHA256_Init(&hasher->sha256);
	else if (hasher->kind == HASH_SHA224)
		SHA224_Init(&hasher->sha256);
	else if (hasher->kind == HASH_SHA1)
		SHA1_Init(&hasher->sha1);
	else
		MD5_Init(&hasher->md5);
}

struct hasher *hasher_new(enum hash_kind kind)
{
	struct hasher *hasher = g_new(struct hasher, 1);

	hasher->kind = kind;
	restart(hasher);
	return hasher;
}

void hasher_add(struct hasher *hasher, const void *data, size_t size)
{
	if (hasher->kind == HASH_SHA512 || hasher->kind == HASH_SHA384)
		SHA512_Update(&hasher->sha512, data, size);
	else if (hasher->kind == HASH_SHA256 || hasher->kind == HASH_SHA224)
		SHA256_Update(&hasher->sha256, data, size);
	else if (hasher->kind == HASH_SHA1)
		SHA1_Update(&hasher->sha1, data, size);
	else
		MD5_Update(&hasher->md5, data, size);
}

void hasher_add_field(struct hasher *hasher, const char *text)
{
	hasher_add(hasher, text ? text : "", text ? strlen(text) + 1 : 1);
}

char *hash_to_hex(const unsigned char *bytes, size_t size)
{
	static const char digits[] = "0123456789abcdef";
	char *hex = g_malloc0(2 * size + 1);

	for (size_t i = 0; i < size; i++) {
		hex[2 * i] = digits[bytes[i] >> 4];
		hex[2 * i + 1] = digits[bytes[i] & 15];
	}
	return hex;
}

/* Returns the size of the digest. */
static size_t finish(struct hasher *hasher, unsigned char digest[SHA512_DIGEST_LENGTH])
{
	if (hasher->kind == HASH_SHA512 || hasher->kind == HASH_SHA384)
		SHA512_Final(digest, &hasher->sha512);
	else if (hasher->kind == HASH_SHA256 || hasher->kind == HASH_SHA224)
		SHA256_Final(digest, &hasher->sha256);
	else if (hasher->kind == HASH_SHA1)
		SHA1_Final(digest, &hasher->sha1);
	else
		MD5_Final(digest, &hasher->md5);
	restart(hasher);
	return kinds[hasher->kind].size;
}

char *hasher_finish(struct hasher *hasher)
{
	unsigned char digest[SHA512_DIGEST_LENGTH];

	return hash_to_hex(digest, finish(hasher, digest));
}

char *hasher_finish_base64(struct hasher *hasher)
{
	unsigned char digest[SHA512_DIGEST_LENGTH];

	return g_base64_encode(digest, finish(hasher, digest));
}

void hasher_free(struct hasher *hasher)
{
	g_free(hasher);
}

char *hash_bytes(enum hash_kind kind, const void *data, size_t size)
{
	g_autoptr(Hasher) hasher = hasher_new(kind);

	hasher_add(hasher, data, size);
	return hasher_finish(hasher);
}

char *hash_text(enum hash_kind kind, const char *text)
{
	return hash_bytes(kind, text, strlen(text));
}

/* Feeds the file to `first` and, unless it is NULL, to `second`. */
static bool feed_file(const char *path, struct hasher *first, struct hasher *second, uint64_t *size,
		      GError **error)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	char block[65536];
	ssize_t got = -1;

	*size = 0;
	while (fd >= 0 && (got = TEMP_FAILURE_RETRY(read(fd, block, sizeof(block)))) > 0) {
		hasher_add(first, block, (size_t)got);
		if (second)
			hasher_add(second, block, (size_t)got);
		*size += (uint64_t)got;
		if (!cancel_check(error))
			return false;
	}
	return got == 0 || fail_errno(error, "cannot read %s", path);
}

char *hash_file(enum hash_kind kind, const char *path, GError **error)
{
	g_autoptr(Hasher) hasher = hasher_new(kind);
	uint64_t size;

	return feed_file(path, hasher, NULL, &size, error) ? hasher_finish(hasher) : NULL;
}

bool hash_file_digests(const char *path, struct file_digests *digests, GError **error)
{
	g_autoptr(Hasher) sha256 = hasher_new(HASH_SHA256);
	g_autoptr(Hasher) md5 = hasher_new(HASH_MD5);

	if (!feed_file(path, sha256, md5, &digests->size, error))
		return false;
	g_autofree char *sha256_hex = hasher_finish(sha256);
	g_autofree char *md5_hex = hasher_finish(md5);

	g_strlcpy(digests->sha256, sha256_hex, sizeof(digests->sha256));
	g_strlcpy(digests->md5, md5_hex, sizeof(digests->md5));
	return true;
}
