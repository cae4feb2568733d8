#include "base/http/http.h"

#include "base/http/curl.h"
#include "base/http/xml.h"
#include "base/json.h"
#include "base/redact.h"
#include "base/str.h"

#define MAX_QUOTED_CHARACTERS 300

void http_reply_free(struct http_reply *reply)
{
	if (!reply)
		return;
	g_string_free(reply->phrase, true);
	g_string_free(reply->body, true);
	g_hash_table_unref(reply->headers);
	g_free(reply->request);
	g_free(reply);
}

GBytes *http_reply_take_body(struct http_reply *reply)
{
	GBytes *body = g_string_free_to_bytes(reply->body);

	reply->body = g_string_new(NULL);
	return body;
}

const char *http_reply_header(const struct http_reply *reply, const char *name)
{
	return g_hash_table_lookup(reply->headers, name);
}

int64_t http_reply_time(const struct http_reply *reply, const char *name)
{
	const char *value = http_reply_header(reply, name);

	return value ? libcurl.getdate(value, NULL) : -1;
}

/* True if the body is HTML, as when a proxy or a login page answers in a server's place. */
static bool http_reply_is_web_page(const struct http_reply *reply)
{
	g_autofree char *start = g_strndup(reply->body->str, HTTP_PEEK_BYTES);
	g_autofree char *lower = g_strchug(g_ascii_strdown(start, -1));
	const char *type = http_reply_header(reply, "content-type");
	bool declared = type && g_str_has_prefix(type, "text/html");

	if (g_str_has_prefix(reply->request, "HEAD "))
		return declared;
	return *lower == '<' &&
	       (declared || strstr(lower, "<html") || strstr(lower, "<!doctype html"));
}

static char *json_reason(const GString *body)
{
	g_autoptr(json_t) root = json_loadb(body->str, body->len, 0, NULL);
	const json_t *first = json_array_get(json_object_get(root, "errors"), 0);

	for (const char *const *key = STRV("error", "detail", "message"); *key; key++) {
		const char *text = json_get_text(first ? first : root, *key);

		if (text)
			return g_strdup(text);
	}
	return NULL;
}

static char *xml_reason(const GString *body)
{
	g_autoptr(XmlElement) root = xml_parse(body, "Error");
	const char *code = xml_text(root, "Code");

	return code ? g_strjoin(": ", code, xml_text(root, "Message"), NULL) : NULL;
}

static char *quote(const char *text)
{
	g_autofree char *redacted = redact_message(text);
	g_autofree char *printable = str_printable(g_strstrip(redacted));

	return g_utf8_substring(printable, 0,
				MIN(g_utf8_strlen(printable, -1), MAX_QUOTED_CHARACTERS));
}

char *http_reply_reason(const struct http_reply *reply)
{
	g_autofree char *reason = json_reason(reply->body);

	if (!reason)
		reason = xml_reason(reply->body);
	if (!reason)
		reason = g_strdup(http_reply_is_web_page(reply) ? "" : reply->body->str);
	return quote(reason);
}

static enum error_code code_of(long status)
{
	if (status == 404 || status == 410)
		return ERR_NOT_FOUND;
	return status == 409 || status == 412 ? ERR_CONFLICT : ERR_FAILED;
}

bool http_reply_check(const struct http_reply *reply, GError **error)
{
	if (reply->status / 100 == 2)
		return true;
	g_autofree char *reason = http_reply_reason(reply);

	if (!*reason && (reply->status == 401 || reply->status == 403))
		str_replace(&reason, g_strdup("access is denied"));
	else if (!*reason)
		str_replace(&reason, quote(reply->phrase->str));
	return fail(error, code_of(reply->status), "%s: HTTP %ld%s%s", reply->request,
		    reply->status, *reason ? ": " : "", reason);
}

bool http_reply_check_data(const struct http_reply *reply, GError **error)
{
	if (!http_reply_check(reply, error))
		return false;
	if (!http_reply_is_web_page(reply))
		return true;
	fail(error, ERR_FAILED, "%s: the reply is a web page (HTTP %ld), not the service's own",
	     reply->request, reply->status);
	return fail_hint(error, "check the server's URL, and any proxy or login page on the way");
}
