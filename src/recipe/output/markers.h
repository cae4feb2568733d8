/* Stand-ins, in text that is otherwise literal, for values that only a run knows, such as PREFIX.
 */
#pragma once

#include "base/text_map.h"

/* `name` is in capitals. The marker has only letters and underscores. */
char *marker_of(const char *name);

/* The text with the value of each marker. PYTHON and its like are in PREFIX unless they are set. */
char *markers_fill(const char *text, const struct text_map *variables);

/* The text with `$NAME` for each marker, or `${NAME}` where a word goes on. */
char *markers_readable(const char *text);
