/* Markup in which other people's text stays text. */
#pragma once

#include <glib.h>

/* Appends `markup`, with each `%s` replaced by the next argument, escaped. NULL counts as "". */
void html_add(GString *html, const char *markup, ...) G_GNUC_PRINTF(2, 3);

/* A link from the channel's root to one of its keys. */
void html_add_link(GString *html, const char *key, const char *text);

/* " · CI run" as a link, if `url` is one on the web. It may be NULL. */
void html_add_run(GString *html, const char *url);
