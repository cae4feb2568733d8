#include "channel/sign/attestation.h"

#include "base/about.h"
#include "base/json.h"
#include "base/str.h"
#include "conda/provenance.h"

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

#define STATEMENT_TYPE "https://in-toto.io/Statement/v1"
#define PREDICATE_TYPE "https://slsa.dev/provenance/v1"
#define BUILD_TYPE "urn:" PKGTOOL_NAME ":build:v1"
#define BUILDER_ID "urn:" PKGTOOL_NAME ":builder"

static json_t *describe_source(const struct provenance_source *source)
{
	const char *url = source->url;
	g_autofree char *uri = url && strstr(url, "://") ? g_strconcat("git+", url, NULL) : NULL;

	return json_pack("{s:s*, s:s*, s:{s:s}}", "name", source->name, "uri", uri ? uri : url,
			 "digest", "gitCommit", source->commit);
}

static json_t *describe_sources(const GPtrArray *sources)
{
	json_t *described = json_array();

	for (guint i = 0; sources && i < sources->len; i++)
		json_array_append_new(described, describe_source(sources->pdata[i]));
	return described;
}

char *attestation_sign(const struct attestation *facts, const struct sign_key *key, GError **error)
{
	json_t *definition = json_pack("{s:s, s:{s:s*}, s:o}", "buildType", BUILD_TYPE,
				       "externalParameters", "set", facts->set_id,
				       "resolvedDependencies", describe_sources(facts->sources));
	json_t *details = json_pack("{s:{s:s, s:{s:s}}}", "builder", "id", BUILDER_ID, "version",
				    PKGTOOL_NAME, PKGTOOL_VERSION);
	g_autoptr(json_t) statement =
		json_pack("{s:s, s:[{s:o, s:{s:s}}], s:s, s:{s:o, s:o}}", "_type", STATEMENT_TYPE,
			  "subject", "name", json_text(facts->file_name), "digest", "sha256",
			  facts->sha256, "predicateType", PREDICATE_TYPE, "predicate",
			  "buildDefinition", definition, "runDetails", details);
	g_autofree char *text = json_compact(statement);

	return dsse_seal(text, key, error);
}

static bool check_subject(const json_t *statement, const struct attestation *facts, GError **error)
{
	const json_t *subject;
	size_t i;

	json_array_foreach(json_object_get(statement, "subject"), i, subject) {
		const char *sha256 = json_get_text(json_object_get(subject, "digest"), "sha256");

		if (!str_equal(json_get_text(subject, "name"), facts->file_name))
			continue;
		return str_equal(sha256, facts->sha256) ||
		       fail(error, ERR_FAILED, "the signature is for other bytes than sha256 %s",
			    facts->sha256);
	}
	return fail(error, ERR_FAILED, "the signature is for another package");
}

/* Sorted and joined, so that two lists compare as text. */
static char *commits_of(const json_t *dependencies)
{
	g_autoptr(GPtrArray) commits = strings_new();
	const json_t *dependency;
	size_t i;

	json_array_foreach(dependencies, i, dependency) {
		const char *commit =
			json_get_text(json_object_get(dependency, "digest"), "gitCommit");

		if (commit)
			strings_add_unique(commits, commit);
	}
	strings_sort(commits);
	return commits->len ? strings_join(commits, ", ") : g_strdup("no commit");
}

static bool check_commits(const json_t *statement, const GPtrArray *sources, GError **error)
{
	const json_t *definition =
		json_object_get(json_object_get(statement, "predicate"), "buildDefinition");
	g_autoptr(json_t) described = describe_sources(sources);
	g_autofree char *recorded = commits_of(described);
	g_autofree char *stated = commits_of(json_object_get(definition, "resolvedDependencies"));

	return str_equal(stated, recorded) ||
	       fail(error, ERR_FAILED, "the signature names %s, but the record has %s", stated,
		    recorded);
}

bool attestation_verify(const char *envelope, size_t size, const struct attestation *facts,
			const struct sign_key *key, GError **error)
{
	g_autoptr(GBytes) payload = dsse_open(envelope, size, key, error);

	if (!payload)
		return false;
	g_autoptr(json_t) statement =
		json_loadb(g_bytes_get_data(payload, NULL), g_bytes_get_size(payload),
			   JSON_REJECT_DUPLICATES, NULL);

	if (!str_equal(json_get_text(statement, "_type"), STATEMENT_TYPE) ||
	    !str_equal(json_get_text(statement, "predicateType"), PREDICATE_TYPE))
		return fail(error, ERR_FAILED, "what is signed is not a SLSA provenance statement");
	return check_subject(statement, facts, error) &&
	       (!facts->sources || check_commits(statement, facts->sources, error));
}
