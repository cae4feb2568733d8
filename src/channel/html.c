#include "channel/html.h"

#include "base/http/http.h"
#include "base/str.h"

void html_add(GString *html, const char *markup, ...)
{
	va_list arguments;

	va_start(arguments, markup);
	for (const char *slot; (slot = strstr(markup, "%s")); markup = slot + 2) {
		g_autofree char *printable = str_printable(va_arg(arguments, const char *) ?: "");
		g_autofree char *escaped = g_markup_escape_text(printable, -1);

		g_string_append(g_string_append_len(html, markup, slot - markup), escaped);
	}
	va_end(arguments);
	g_string_append(html, markup);
}

void html_add_link(GString *html, const char *key, const char *text)
{
	g_autofree char *href = g_uri_escape_string(key, "/", false);

	html_add(html, "<a href=\"./%s\">%s</a>", href, text);
}

void html_add_run(GString *html, const char *url)
{
	if (url && http_is_url(url))
		html_add(html, " · <a href=\"%s\">CI run</a>", url);
}
