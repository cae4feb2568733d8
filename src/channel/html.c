#include "channel/html.h"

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
