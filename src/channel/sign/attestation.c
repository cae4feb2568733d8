#include "channel/sign/attestation.h"

#include "base/about.h"
#include "base/str.h"
#include "channel/sign/dsse.h"

#define STATEMENT_TYPE "https://in-toto.io/Statement/v1"
#define PREDICATE_TYPE "https://slsa.dev/provenance/v1"
#define BUILD_TYPE "urn:" PKGTOOL_NAME ":build:v1"
#define BUILDER_ID "urn:" PKGTOOL_NAME ":builder"

static json_t *describe_source(const json_t *source)
{
	g_autofree char *url = str_redact(json_get_text(source, "url"));
	g_autofree char *uri = url && strstr(url, "://") ? g_strconcat("git+", url, NULL) : NULL;

	return json_pack("{s:s*, s:s*, s:{s:s}}", "name", json_get_text(source, "name"), "uri",
			 uri ? uri : url, "digest", "gitCommit", json_get_text(source, "commit"));
}

static json_t *describe_sources(const json_t *sources)
{
	json_t *described = json_array();
	const json_t *source;
	size_t i;

	json_array_foreach(sources, i, source)
		if (json_get_text(source, "commit"))
			json_array_append_new(described, describe_source(source));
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

static bool check_commits(const json_t *statement, const json_t *sources, GError **error)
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
