#include "channel/sign/dsse.h"

#include "base/json.h"
#include "base/str.h"

#define PAYLOAD_TYPE "application/vnd.in-toto+json"

/* What is really signed, which binds the payload to its type. */
static GBytes *signed_form(GBytes *payload)
{
	GString *message = g_string_new(NULL);
	size_t size;
	const char *bytes = g_bytes_get_data(payload, &size);

	g_string_printf(message, "DSSEv1 %zu %s %zu ", strlen(PAYLOAD_TYPE), PAYLOAD_TYPE, size);
	return g_string_free_to_bytes(g_string_append_len(message, bytes, (gssize)size));
}

static json_t *encode(GBytes *bytes)
{
	g_autofree char *text =
		g_base64_encode(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));

	return json_string(text);
}

/* Reads both the standard and the URL-safe alphabet, padded or not. */
static GBytes *decode(const char *text)
{
	g_autofree char *standard = g_strconcat(text ? text : "", "===", NULL);
	size_t size;

	standard[strlen(standard) / 4 * 4] = '\0';
	g_strdelimit(g_strdelimit(standard, "-", '+'), "_", '/');
	guchar *bytes = g_base64_decode(standard, &size);

	return g_bytes_new_take(bytes, size);
}

char *dsse_seal(const char *statement, const struct sign_key *key, GError **error)
{
	g_autoptr(GBytes) payload = g_bytes_new(statement, strlen(statement));
	g_autoptr(GBytes) message = signed_form(payload);
	g_autoptr(GBytes) signature = sign_key_sign(key, message, error);

	if (!signature)
		return NULL;
	g_autoptr(json_t) envelope = json_pack(
		"{s:s, s:o, s:[{s:s, s:o}]}", "payloadType", PAYLOAD_TYPE, "payload",
		encode(payload), "signatures", "keyid", sign_key_id(key), "sig", encode(signature));
	g_autofree char *line = json_compact(envelope);

	return g_strconcat(line, "\n", NULL);
}

GBytes *dsse_open(const char *text, size_t size, const struct sign_key *key, GError **error)
{
	g_autoptr(json_t) envelope = json_loadb(text, size, JSON_REJECT_DUPLICATES, NULL);
	const json_t *entry;
	size_t i;

	if (!str_equal(json_get_text(envelope, "payloadType"), PAYLOAD_TYPE))
		return or_null(fail(error, ERR_FAILED, "the signature is not a DSSE envelope"));
	g_autoptr(GBytes) payload = decode(json_get_text(envelope, "payload"));
	g_autoptr(GBytes) message = signed_form(payload);

	json_array_foreach(json_object_get(envelope, "signatures"), i, entry) {
		g_autoptr(GBytes) signature = decode(json_get_text(entry, "sig"));

		if (sign_key_verifies(key, message, signature))
			return g_steal_pointer(&payload);
	}
	return or_null(fail(error, ERR_FAILED,
			    "the signature is not by key %.16s, or what it signs was changed",
			    sign_key_id(key)));
}
