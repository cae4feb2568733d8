#include "base/http/sigv4.h"

#include <openssl/hmac.h>
#include <openssl/sha.h>

#include "base/hash.h"
#include "base/http/url.h"
#include "base/str.h"

#define ALGORITHM "AWS4-HMAC-SHA256"
/* A request with a deadline is dated this long before it, whatever the local clock says. */
#define LIFETIME_S 600

/* What a signature covers. Lists hold "NAME VALUE", which sorts by name first. */
typedef struct canonical {
	char time[sizeof("20240601T120000Z")];
	char *scope, *path, *payload;
	GPtrArray *parameters, *headers;
} Canonical;

static void canonical_clear(struct canonical *canonical)
{
	g_free(canonical->scope);
	g_free(canonical->path);
	g_free(canonical->payload);
	g_ptr_array_unref(canonical->parameters);
	g_ptr_array_unref(canonical->headers);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Canonical, canonical_clear)

/* The one spelling that AWS signs, in which only `kept` and -._~ stand for themselves. */
static char *respell(const char *escaped, const char *kept)
{
	g_autofree char *plain = g_uri_unescape_string(escaped, NULL);

	return g_uri_escape_string(plain ? plain : escaped, kept, false);
}

/* A redirect may repeat an earlier signature's parameters, which are left out. */
static GPtrArray *read_parameters(const char *query)
{
	g_auto(GStrv) parts = g_strsplit(query ? query : "", "&", -1);
	GPtrArray *parameters = strings_new();

	for (char **part = parts; *part; part++) {
		if (!**part || g_str_has_prefix(*part, "X-Amz-"))
			continue;
		g_auto(GStrv) pair = g_strsplit(*part, "=", 2);
		g_autofree char *name = respell(pair[0], NULL);
		g_autofree char *value = respell(pair[1] ? pair[1] : "", NULL);

		strings_addf(parameters, "%s %s", name, value);
	}
	return parameters;
}

static void add_parameter(struct canonical *canonical, const char *name, const char *value)
{
	g_autofree char *escaped = url_escape(value);

	strings_addf(canonical->parameters, "%s %s", name, escaped);
}

/* Other headers stay unsigned, because proxies rewrite ranges and conditions. */
static bool is_signed(const char *name)
{
	return str_equal(name, "host") || g_str_has_prefix(name, "content-") ||
	       g_str_has_prefix(name, "x-amz-");
}

static void read_headers(struct canonical *canonical, const GPtrArray *headers)
{
	for (guint i = 0; i < headers->len; i++) {
		g_auto(GStrv) pair = g_strsplit(headers->pdata[i], ":", 2);
		g_autofree char *name = g_ascii_strdown(pair[0], -1);
		g_autoptr(GString) value = g_string_new(g_strstrip(pair[1]));

		while (g_string_replace(value, "  ", " ", 0))
			continue;
		if (is_signed(name))
			strings_addf(canonical->headers, "%s %s", name, value->str);
	}
	strings_sort(canonical->headers);
}

/* Sorts a list of "NAME VALUE" and joins it. With no `sign`, it joins the names alone. */
static char *join_pairs(GPtrArray *pairs, const char *sign, const char *separator)
{
	GString *text = g_string_new(NULL);

	strings_sort(pairs);
	for (guint i = 0; i < pairs->len; i++) {
		const char *pair = pairs->pdata[i], *space = strchr(pair, ' ');

		g_string_append_len(g_string_append(text, i ? separator : ""), pair, space - pair);
		if (sign)
			g_string_append(g_string_append(text, sign), space + 1);
	}
	return g_string_free(text, false);
}

static char *text_to_sign(const struct canonical *canonical, const char *method)
{
	g_autofree char *query = join_pairs(canonical->parameters, "=", "&");
	g_autofree char *headers = join_pairs(canonical->headers, ":", "\n");
	g_autofree char *names = join_pairs(canonical->headers, NULL, ";");
	g_autofree char *request = g_strjoin("\n", method ? method : "GET", canonical->path, query,
					     headers, "", names, canonical->payload, NULL);
	g_autofree char *digest = hash_text(HASH_SHA256, request);

	return g_strjoin("\n", ALGORITHM, canonical->time, canonical->scope, digest, NULL);
}

/* A chain of HMACs, each the key of the next: over the scope's parts, and last over the text. */
static char *signature_of(const struct canonical *canonical, const char *method, const char *secret)
{
	g_autofree char *text = text_to_sign(canonical, method);
	g_autofree char *scope = g_strconcat(canonical->scope, "/", text, NULL);
	g_auto(GStrv) links = g_strsplit(scope, "/", 5);
	g_autoptr(GString) key = g_string_append(g_string_new("AWS4"), secret);

	for (char **link = links; *link; link++) {
		unsigned char digest[SHA256_DIGEST_LENGTH] = { 0 };

		HMAC(EVP_sha256(), key->str, (int)key->len, (const unsigned char *)*link,
		     strlen(*link), digest, NULL);
		g_string_append_len(g_string_truncate(key, 0), (char *)digest, sizeof(digest));
	}
	return hash_to_hex((const unsigned char *)key->str, key->len);
}

static void sign_in_header(const struct http_request *request, const struct aws_signer *signer,
			   struct canonical *canonical, struct signed_request *result)
{
	canonical->payload =
		request->body ? g_strdup(request->body_sha256) : hash_text(HASH_SHA256, "");
	strings_addf(result->headers, "x-amz-content-sha256: %s", canonical->payload);
	strings_addf(result->headers, "x-amz-date: %s", canonical->time);
	if (signer->session_token)
		strings_addf(result->headers, "x-amz-security-token: %s", signer->session_token);
	read_headers(canonical, result->headers);
	g_autofree char *names = join_pairs(canonical->headers, NULL, ";");

	result->signature = signature_of(canonical, request->method, signer->secret);
	strings_addf(result->headers,
		     "Authorization: " ALGORITHM
		     " Credential=%s/%s, SignedHeaders=%s, Signature=%s",
		     signer->id, canonical->scope, names, result->signature);
}

static void sign_in_query(const struct http_request *request, const struct aws_signer *signer,
			  struct canonical *canonical, struct signed_request *result)
{
	read_headers(canonical, result->headers);
	g_autofree char *names = join_pairs(canonical->headers, NULL, ";");
	g_autofree char *credential = g_strconcat(signer->id, "/", canonical->scope, NULL);

	canonical->payload = g_strdup("UNSIGNED-PAYLOAD");
	add_parameter(canonical, "X-Amz-Algorithm", ALGORITHM);
	add_parameter(canonical, "X-Amz-Credential", credential);
	add_parameter(canonical, "X-Amz-Date", canonical->time);
	add_parameter(canonical, "X-Amz-Expires", G_STRINGIFY(LIFETIME_S));
	add_parameter(canonical, "X-Amz-SignedHeaders", names);
	if (signer->session_token)
		add_parameter(canonical, "X-Amz-Security-Token", signer->session_token);
	result->signature = signature_of(canonical, request->method, signer->secret);
	add_parameter(canonical, "X-Amz-Signature", result->signature);
}

void sigv4_sign(const struct http_request *request, GUri *url, const struct aws_signer *signer,
		int64_t now, struct signed_request *result)
{
	const char *path = g_uri_get_path(url);
	g_auto(Canonical) canonical = { .path = respell(*path ? path : "/", "/"),
					.parameters = read_parameters(g_uri_get_query(url)),
					.headers = strings_new() };
	time_t date = request->deadline ? request->deadline - LIFETIME_S : now;
	g_autofree char *host = url_host_header(url);
	struct tm fields = { 0 };

	gmtime_r(&date, &fields);
	(void)strftime(canonical.time, sizeof(canonical.time), "%Y%m%dT%H%M%SZ", &fields);
	canonical.scope =
		g_strdup_printf("%.8s/%s/s3/aws4_request", canonical.time, signer->region);
	result->headers = strings_new();
	strings_addf(result->headers, "Host: %s", host);
	if (request->headers)
		strings_add_all(result->headers, request->headers);
	(request->deadline ? sign_in_query : sign_in_header)(request, signer, &canonical, result);
	g_autofree char *query = join_pairs(canonical.parameters, "=", "&");

	result->url = g_strconcat(g_uri_get_scheme(url), "://", host, canonical.path,
				  *query ? "?" : "", query, NULL);
}

/* Parameters are sorted, so a query's signature starts with its algorithm. */
void sigv4_strike_queries(GString *text)
{
	const char *query;

	for (gssize at = 0; (query = strstr(text->str + at, "X-Amz-Algorithm="));) {
		at = query - text->str;
		g_string_erase(text, at, (gssize)strcspn(query, " \t\r\n\"'<"));
		g_string_insert(text, at, "***");
	}
}

void signed_request_clear(struct signed_request *request)
{
	g_free(request->url);
	g_clear_pointer(&request->headers, g_ptr_array_unref);
	g_free(request->signature);
}
