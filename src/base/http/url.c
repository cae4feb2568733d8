#include "base/http/url.h"

#include <arpa/inet.h>

#include "base/redact.h"
#include "base/str.h"

#define URL_FLAGS (G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED | G_URI_FLAGS_HAS_PASSWORD)

GUri *url_parse(GUri *base, const char *text, GError **error)
{
	g_autofree char *ascii = g_uri_escape_string(
		text,
		G_URI_RESERVED_CHARS_GENERIC_DELIMITERS G_URI_RESERVED_CHARS_SUBCOMPONENT_DELIMITERS
		"%",
		false);
	g_autoptr(GUri) url = g_uri_parse_relative(base, ascii, URL_FLAGS, NULL);

	if (url && g_strv_contains(STRV("http", "https"), g_uri_get_scheme(url)) &&
	    !str_empty(g_uri_get_host(url)))
		return g_steal_pointer(&url);
	/* In a broken URL a password could end anywhere before the last @. */
	const char *sign = strrchr(text, '@');
	g_autofree char *shown = url_without_query(sign ? sign : text);

	return or_null(fail(error, ERR_INVALID, "'%s%s' is not a valid http or https URL",
			    sign ? "..." : "", shown));
}

static int usual_port(GUri *url)
{
	return str_equal(g_uri_get_scheme(url), "https") ? 443 : 80;
}

static int port_of(GUri *url)
{
	return g_uri_get_port(url) >= 0 ? g_uri_get_port(url) : usual_port(url);
}

char *url_host_header(GUri *url)
{
	int port = port_of(url) == usual_port(url) ? -1 : port_of(url);
	g_autofree char *authority = g_uri_join(G_URI_FLAGS_ENCODED, NULL, NULL,
						g_uri_get_host(url), port, "", NULL, NULL);

	return g_strdup(authority + strlen("//"));
}

bool url_same_origin(GUri *a, GUri *b)
{
	return str_equal(g_uri_get_scheme(a), g_uri_get_scheme(b)) && port_of(a) == port_of(b) &&
	       g_ascii_strcasecmp(g_uri_get_host(a), g_uri_get_host(b)) == 0;
}

bool url_host_is_loopback(const char *host)
{
	struct in_addr address;

	if (inet_pton(AF_INET, host, &address) == 1)
		return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
	return g_ascii_strcasecmp(host, "localhost") == 0 || str_equal(host, "::1");
}

char *url_without_query(const char *text)
{
	g_autofree char *redacted = redact_message(text);

	redacted[strcspn(redacted, "?#")] = '\0';
	return str_printable(redacted);
}

char *url_for_display(const char *text)
{
	g_autofree char *redacted = redact_channel(text);

	return url_without_query(redacted);
}

char *url_escape(const char *text)
{
	return g_uri_escape_string(text, NULL, false);
}

char *url_join_vector(const char *base, const char *const *parts)
{
	GString *url = g_string_new(base);

	for (; *parts; parts++) {
		if (!**parts)
			continue;
		if (!g_str_has_suffix(url->str, "/"))
			g_string_append_c(url, '/');
		g_string_append_uri_escaped(url, *parts, "/", false);
	}
	return g_string_free(url, false);
}
