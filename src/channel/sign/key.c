#include "channel/sign/key.h"

#include <openssl/crypto.h>
#include <openssl/err.h>
#include <openssl/pem.h>

#include "base/fs.h"
#include "base/hash.h"

#define KEY_FILE_MAX_BYTES (64 << 10)
#define SIGNATURE_BYTES 64

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY, EVP_PKEY_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_MD_CTX, EVP_MD_CTX_free)

struct sign_key {
	EVP_PKEY *pair;
	char *id;
};

/* Without this, OpenSSL would ask at the terminal, and a nightly would hang. */
static int no_passphrase(char *buffer G_GNUC_UNUSED, int size G_GNUC_UNUSED,
			 int writing G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
	return -1;
}

static EVP_PKEY *parse_pem(const char *text, bool public_will_do)
{
	g_autoptr(BIO) for_private = BIO_new_mem_buf(text, -1);
	g_autoptr(BIO) for_public = BIO_new_mem_buf(text, -1);
	EVP_PKEY *pair = PEM_read_bio_PrivateKey(for_private, NULL, no_passphrase, NULL);

	if (!pair && public_will_do)
		pair = PEM_read_bio_PUBKEY(for_public, NULL, no_passphrase, NULL);
	ERR_clear_error();
	return pair;
}

static const char *describe_unusable(const char *text, const EVP_PKEY *pair)
{
	if (pair)
		return "is not an Ed25519 key";
	if (strstr(text, "BEGIN ENCRYPTED"))
		return "is protected by a passphrase";
	if (strstr(text, "BEGIN OPENSSH"))
		return "is in OpenSSH's format, not PEM";
	if (strstr(text, "BEGIN PUBLIC KEY"))
		return "holds no private key";
	return "is not a PEM key";
}

static char *public_digest(const EVP_PKEY *pair)
{
	unsigned char *der = NULL;
	int size = i2d_PUBKEY(pair, &der);
	char *digest = hash_bytes(HASH_SHA256, der, (size_t)MAX(size, 0));

	OPENSSL_free(der);
	return digest;
}

static struct sign_key *load(const char *path, bool public_will_do, GError **error)
{
	size_t size;

	/* An error would repeat the key. */
	if (strstr(path, "-----BEGIN"))
		return or_null(
			fail(error, ERR_INVALID, "give the path of a key file, not its text"));
	g_autofree char *text = fs_read(path, KEY_FILE_MAX_BYTES, &size, error);

	if (!text)
		return or_null(fail_as(error, ERR_INVALID));
	g_autoptr(EVP_PKEY) pair = parse_pem(text, public_will_do);
	const char *fault = describe_unusable(text, pair);

	OPENSSL_cleanse(text, size);
	if (!pair || EVP_PKEY_id(pair) != EVP_PKEY_ED25519) {
		fail(error, ERR_INVALID, "%s %s", path, fault);
		return or_null(fail_hint(
			error, "make one: openssl genpkey -algorithm ed25519 -out key.pem"));
	}
	struct sign_key *key = g_new(struct sign_key, 1);

	key->id = public_digest(pair);
	key->pair = g_steal_pointer(&pair);
	return key;
}

struct sign_key *sign_key_load_private(const char *path, GError **error)
{
	return load(path, false, error);
}

struct sign_key *sign_key_load_public(const char *path, GError **error)
{
	return load(path, true, error);
}

void sign_key_free(struct sign_key *key)
{
	if (!key)
		return;
	EVP_PKEY_free(key->pair);
	g_free(key->id);
	g_free(key);
}

const char *sign_key_id(const struct sign_key *key)
{
	return key->id;
}

GBytes *sign_key_sign(const struct sign_key *key, GBytes *message, GError **error)
{
	g_autoptr(EVP_MD_CTX) context = EVP_MD_CTX_new();
	unsigned char signature[SIGNATURE_BYTES];
	size_t size = sizeof signature;

	if (EVP_DigestSignInit(context, NULL, NULL, NULL, key->pair) != 1 ||
	    EVP_DigestSign(context, signature, &size, g_bytes_get_data(message, NULL),
			   g_bytes_get_size(message)) != 1)
		return or_null(fail(error, ERR_FAILED, "cannot sign: %s",
				    ERR_reason_error_string(ERR_get_error())));
	return g_bytes_new(signature, size);
}

bool sign_key_verifies(const struct sign_key *key, GBytes *message, GBytes *signature)
{
	g_autoptr(EVP_MD_CTX) context = EVP_MD_CTX_new();
	bool good = EVP_DigestVerifyInit(context, NULL, NULL, NULL, key->pair) == 1 &&
		    EVP_DigestVerify(context, g_bytes_get_data(signature, NULL),
				     g_bytes_get_size(signature), g_bytes_get_data(message, NULL),
				     g_bytes_get_size(message)) == 1;

	ERR_clear_error();
	return good;
}
