#include "unit.h"

#include "base/fs.h"
#include "base/str.h"
#include "base/tool.h"
#include "channel/sign/attestation.h"
#include "conda/provenance.h"

#define SHA256 "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
#define COMMIT "75074815f2cc063bd38f78901a7538a06012fe43"

static TempDir *folder;
static struct sign_key *private_key, *public_key;
static struct attestation facts = { "demo-1-0.conda", SHA256, .set_id = "set1" };

static void openssl(const char *command)
{
	g_autofree char *line = g_strconcat("openssl ", command, NULL);
	g_auto(GStrv) argv = g_strsplit(line, " ", -1);
	g_autoptr(GError) error = NULL;

	g_free(tool_output(&(struct tool_call){ (const char *const *)argv, .folder = folder },
			   &error));
	assert_no_error(error);
}

static struct sign_key *load(typeof(sign_key_load_public) *loader, const char *name, GError **error)
{
	g_autofree char *path = path_join(folder, name);

	return loader(path, error);
}

static void save(const char *name, const void *data, size_t size)
{
	g_autofree char *path = path_join(folder, name);

	assert_true(fs_write_scratch(path, data, size, 0600, NULL));
}

static int make_keys(void **state G_GNUC_UNUSED)
{
	folder = temp_dir_new(NULL, NULL);
	openssl("genpkey -algorithm ed25519 -out key.pem");
	openssl("pkey -in key.pem -pubout -out public.pem");
	private_key = load(sign_key_load_private, "key.pem", NULL);
	public_key = load(sign_key_load_public, "public.pem", NULL);
	GPtrArray *sources = provenance_sources_new();

	provenance_sources_add(sources, "legion", "https://me:hunter2@example.invalid/legion.git",
			       COMMIT);
	facts.sources = sources;
	return !private_key || !public_key;
}

static int drop_keys(void **state G_GNUC_UNUSED)
{
	g_ptr_array_unref((GPtrArray *)facts.sources);
	sign_key_free(private_key);
	sign_key_free(public_key);
	temp_dir_free(folder);
	return 0;
}

static bool verify(const char *envelope, struct attestation expected, GError **error)
{
	return attestation_verify(envelope, strlen(envelope), &expected, public_key, error);
}

static json_t *signed_envelope(void)
{
	g_autofree char *text = attestation_sign(&facts, private_key, NULL);

	return json_loads(text, 0, NULL);
}

static json_t *first_signature(const json_t *envelope)
{
	return json_array_get(json_object_get(envelope, "signatures"), 0);
}

TEST(openssl_accepts_the_signature_and_the_statement_names_the_commit)
{
	g_autoptr(json_t) envelope = signed_envelope();
	size_t size, signature_size;
	g_autofree char *payload =
		(char *)g_base64_decode(json_get_text(envelope, "payload"), &size);
	g_autofree guchar *signature =
		g_base64_decode(json_get_text(first_signature(envelope), "sig"), &signature_size);
	g_autofree char *message = g_strdup_printf(
		"DSSEv1 28 application/vnd.in-toto+json %zu %.*s", size, (int)size, payload);

	save("message", message, strlen(message));
	save("signature", signature, signature_size);
	openssl("pkeyutl -verify -pubin -inkey public.pem -rawin -in message -sigfile signature");
	assert_non_null(strstr(message, "\"gitCommit\":\"" COMMIT));
	assert_non_null(strstr(message, "\"git+https://example.invalid/legion.git\""));
}

TEST(signing_is_repeatable)
{
	g_autofree char *first = attestation_sign(&facts, private_key, NULL);

	assert_owned_string(attestation_sign(&facts, private_key, NULL), first);
	assert_true(verify(first, facts, NULL));
	assert_string_equal(sign_key_id(private_key), sign_key_id(public_key));
}

TEST(an_envelope_vouches_for_nothing_else)
{
	g_autofree char *text = attestation_sign(&facts, private_key, NULL);
	g_autofree char *foreign = dsse_seal("{}", private_key, NULL);
	g_autoptr(GPtrArray) none = provenance_sources_new();
	g_autoptr(GError) error = NULL;

	verify(text, (struct attestation){ "demo-2-0.conda", SHA256 }, &error);
	assert_error_says(error, "another package");
	verify(text, (struct attestation){ facts.file_name, "bb" }, &error);
	assert_error_says(error, "other bytes");
	verify(text, (struct attestation){ facts.file_name, SHA256, none }, &error);
	assert_error_says(error, "names " COMMIT);
	verify(foreign, facts, &error);
	assert_error_says(error, "not a SLSA provenance");
	verify("<html>", facts, &error);
	assert_error_says(error, "not a DSSE envelope");
}

TEST(another_key_or_payload_is_refused)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(json_t) envelope = signed_envelope();

	openssl("genpkey -algorithm ed25519 -out other.pem");
	g_autoptr(SignKey) other = load(sign_key_load_private, "other.pem", NULL);
	g_autofree char *by_other = attestation_sign(&facts, other, NULL);

	verify(by_other, facts, &error);
	assert_error_says(error, "not by key");
	for (const char *const *payload = STRV("e30=", "", "?"); *payload; payload++) {
		json_set_text(envelope, "payload", *payload);
		g_autofree char *changed = json_compact(envelope);

		verify(changed, facts, &error);
		assert_error_says(error, "was changed");
	}
}

static void make_url_safe(json_t *object, const char *key)
{
	g_autofree char *text = g_strdup(json_get_text(object, key));

	g_strdelimit(g_strdelimit(g_strdelimit(text, "+", '-'), "/", '_'), "=", '\0');
	json_set_text(object, key, text);
}

TEST(url_safe_base64_is_read)
{
	g_autoptr(json_t) envelope = signed_envelope();

	make_url_safe(envelope, "payload");
	make_url_safe(first_signature(envelope), "sig");
	g_autofree char *text = json_compact(envelope);

	assert_true(verify(text, facts, NULL));
}

TEST(an_unusable_key_is_explained)
{
	static const char *const cases[][2] = {
		{ "public.pem", "no private key" }, { "locked.pem", "passphrase" },
		{ "ed448.pem", "not an Ed25519" },  { "junk.pem", "not a PEM key" },
		{ "absent.pem", "No such file" },   { "-----BEGIN PRIVATE KEY", "not its text" },
	};
	g_autoptr(GError) error = NULL;

	openssl("pkey -in key.pem -aes128 -passout pass:word -out locked.pem");
	openssl("genpkey -algorithm ed448 -out ed448.pem");
	save("junk.pem", "junk", 4);
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		assert_null(load(sign_key_load_private, cases[i][0], &error));
		assert_true(error_is(error, ERR_INVALID));
		assert_error_says(error, cases[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(openssl_accepts_the_signature_and_the_statement_names_the_commit),
		cmocka_unit_test(signing_is_repeatable),
		cmocka_unit_test(an_envelope_vouches_for_nothing_else),
		cmocka_unit_test(another_key_or_payload_is_refused),
		cmocka_unit_test(url_safe_base64_is_read),
		cmocka_unit_test(an_unusable_key_is_explained),
	};

	return cmocka_run_group_tests(tests, make_keys, drop_keys);
}
