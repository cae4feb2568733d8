/* Writing HTML in which foreign text stays text. */
#pragma once

#include <glib.h>

/* Appends `markup`, with each `%s` replaced by the next argument, escaped. NULL counts as "". */
void html_add(GString *html, const char *markup, ...) G_GNUC_PRINTF(2, 3);
